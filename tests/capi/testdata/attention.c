/* Attention's values against a plain loop, and the ownership of its two dropout descriptors. */
#include "harness.h"
#include "plain_attention.h"

#define TOLERANCE 1e-7

/* Two batch entries with two beams each, which share their keys. Step 1 sees no key. */
static plain_attention want = {
    .heads = 2, .size = {5, 4, 3}, .projection = {3, 3, 2, 5}, .bias = 1, .residual = 1, .scale = 0.7,
    .queries = 4, .keys = 2, .query_lengths = {3, 5, 0, 2}, .key_lengths = {5, 2},
    .first = {0, 2, 1, -3, 2}, .end = {1, 2, 4, 99, 5},
};

static rnnshimHandle_t handle;
static rnnshimAttentionDescriptor_t attention;
static rnnshimAttentionForwardArgs_t forward;
static rnnshimAttentionBackwardDataArgs_t data;
static rnnshimAttentionBackwardWeightsArgs_t gradients;
static int64_t windows[MOST_STEPS][2];
/* Time-major, by Q, K, V and O. */
static double values[4][MOST_STEPS * MOST_SEQUENCES * MOST_WIDTH], dvalues[4][COUNT(values[0])], dweights[MOST_WEIGHTS];

static int sequences_of(int p) { return p == K || p == V ? want.keys : want.queries; }
static int width_of(int p) { return p == O ? width_out(&want, O) : want.size[p]; }
static int index_of(int p, int s, int step, int i) { return (step * sequences_of(p) + s) * width_of(p) + i; }

#define EACH_ELEMENT(p)                                \
    for (int s = 0; s < sequences_of(p); s++)          \
        for (int step = 0; step < MOST_STEPS; step++) \
            for (int i = 0; i < width_of(p); i++)

static rnnshimAttentionConfig_t settings(void) {
    return (rnnshimAttentionConfig_t){
        .structSize = sizeof(rnnshimAttentionConfig_t), .dataType = RNNSHIM_FLOAT64, .heads = want.heads,
        .weightLayout = want.row_per_output ? RNNSHIM_ATTENTION_WEIGHTS_PYTORCH : RNNSHIM_ATTENTION_WEIGHTS_CUDNN,
        .querySize = want.size[Q], .keySize = want.size[K], .valueSize = want.size[V],
        .queryProjection = want.projection[Q], .keyProjection = want.projection[K], .valueProjection = want.projection[V],
        .outputProjection = want.projection[O], .scale = want.scale, .zeroScale = want.scale == 0, .bias = want.bias};
}

static void create(void) {
    rnnshimAttentionConfig_t config = settings();
    OK(rnnshimCreateAttentionDescriptor(&attention));
    OK(rnnshimSetAttentionDescriptor(attention, &config, NULL, NULL));
}

static rnnshimSequenceDescriptor_t describe(int p) {
    int is_query = p == Q || p == O;
    int64_t lengths[MOST_SEQUENCES];
    for (int s = 0; s < MOST_SEQUENCES; s++) lengths[s] = (is_query ? want.query_lengths : want.key_lengths)[s];
    rnnshimSequenceDescriptor_t desc = new_sequence(RNNSHIM_FLOAT64, MOST_STEPS, sequences_of(p), width_of(p), lengths);
    rnnshimSequenceConfig_t config = RNNSHIM_SEQUENCE_CONFIG_INIT;
    OK(rnnshimGetSequenceDescriptor(desc, &config, NULL, 0));
    config.beams = is_query ? want.queries / want.keys : 0;
    OK(rnnshimSetSequenceDescriptor(desc, &config, lengths));
    return desc;
}

static void set_up(void) {
    plain_fill(&want);
    for (int p = Q; p < O; p++) EACH_ELEMENT(p) values[p][index_of(p, s, step, i)] = want.input[p][s][step][i];
    EACH_ELEMENT(O) dvalues[O][index_of(O, s, step, i)] = want.dout[s][step][i];
    for (int step = 0; step < MOST_STEPS; step++) windows[step][0] = want.first[step], windows[step][1] = want.end[step];

    OK(rnnshimCreate(&handle));
    create();
    rnnshimSequenceDescriptor_t q = describe(Q), k = describe(K), v = describe(V), out = describe(O);
    size_t weight_bytes, work_bytes, reserve_bytes;
    void *work, *reserve;
    OK(rnnshimGetAttentionWeightSize(attention, &weight_bytes));
    OK(rnnshimGetAttentionTempSizes(attention, RNNSHIM_TRAINING, q, k, &work_bytes, &reserve_bytes));
    OK(rnnshimMalloc(handle, &work, work_bytes, "work"));
    OK(rnnshimMalloc(handle, &reserve, reserve_bytes, "reserve"));
#define COMMON(args)                                                                                       \
    .structSize = sizeof args, .qDesc = q, .kDesc = k, .vDesc = v, .weightBytes = weight_bytes, .workspace = work, \
    .workspaceBytes = work_bytes, .reserve = reserve, .reserveBytes = reserve_bytes
    forward = (rnnshimAttentionForwardArgs_t){
        COMMON(forward), .q = values[Q], .k = values[K], .v = values[V], .outDesc = out, .out = values[O],
        .residual = want.residual ? values[Q] : NULL, .windows = windows[0], .windowCount = MOST_STEPS, .weights = want.weights};
    data = (rnnshimAttentionBackwardDataArgs_t){
        COMMON(data), .dq = dvalues[Q], .dk = dvalues[K], .dv = dvalues[V], .outDesc = out, .dout = dvalues[O],
        .dresidual = want.residual ? dvalues[Q] : NULL, .windows = windows[0], .windowCount = MOST_STEPS, .weights = want.weights};
    gradients = (rnnshimAttentionBackwardWeightsArgs_t){COMMON(gradients), .q = values[Q], .k = values[K], .v = values[V], .dweights = dweights};
}

static void tear_down(void) {
    rnnshimSequenceDescriptor_t descs[] = {forward.qDesc, forward.kDesc, forward.vDesc, forward.outDesc};
    for (int p = Q; p <= O; p++) OK(rnnshimDestroySequenceDescriptor(descs[p]));
    OK(rnnshimFree(handle, forward.workspace));
    OK(rnnshimFree(handle, forward.reserve));
    OK(rnnshimDestroyAttentionDescriptor(attention));
    OK(rnnshimDestroy(handle));
}

static rnnshimStatus_t run(rnnshimMode_t mode) { return rnnshimAttentionForward(handle, attention, mode, &forward); }

/* Steps from first_untouched on must still be NaN. */
static void check_output(int first_untouched) {
    EACH_ELEMENT(O) {
        double out[MOST_WIDTH] = {0}, got = values[O][index_of(O, s, step, i)];
        if (step < want.query_lengths[s]) plain_output(&want, s, step, out);
        step < first_untouched ? CHECK_NEAR(got, out[i], TOLERANCE) : CHECK(isnan(got));
    }
}

static void training_step(void) {
    set_up();
    OK(run(RNNSHIM_TRAINING));
    check_output(MOST_STEPS);
    OK(rnnshimAttentionBackwardData(handle, attention, &data));
    for (int p = Q; p < O; p++) {
        EACH_ELEMENT(p) CHECK_NEAR(dvalues[p][index_of(p, s, step, i)], plain_gradient(&want, &want.input[p][s][step][i]), TOLERANCE);
    }
    memset(dweights, 0xff, sizeof dweights);
    for (gradients.accumulate = 0; gradients.accumulate < 2; gradients.accumulate++) {
        OK(rnnshimAttentionBackwardWeights(handle, attention, &gradients));
        for (int i = 0; i < part_offset(&want, 8); i++) {
            CHECK_NEAR(dweights[i], (1 + gradients.accumulate) * plain_gradient(&want, &want.weights[i]), TOLERANCE);
        }
    }
    tear_down();
}

static void pytorch_layout(void) {
    want.row_per_output = 1;
    training_step();
}

static void zero_scale(void) {
    want.scale = 0;
    training_step();
}

static void default_scale_and_all_keys(void) {
    set_up();
    rnnshimAttentionConfig_t config = settings();
    config.scale = 0;
    OK(rnnshimSetAttentionDescriptor(attention, &config, NULL, NULL));
    forward.windows = NULL;
    OK(run(RNNSHIM_INFERENCE));
    want.scale = 1 / sqrt(want.projection[K]);
    for (int step = 0; step < MOST_STEPS; step++) want.first[step] = 0, want.end[step] = MOST_STEPS;
    check_output(MOST_STEPS);
    tear_down();
}

static void one_step_at_a_time(void) {
    set_up();
    memset(values[O], 0xff, sizeof values[O]);
    for (forward.oneStep = 1; forward.step < MOST_STEPS; forward.step++) {
        OK(run(RNNSHIM_INFERENCE));
        check_output((int)forward.step + 1);
    }
    tear_down();
}

static void settings_and_locations(void) {
    rnnshimAttentionConfig_t given = settings(), got = RNNSHIM_ATTENTION_CONFIG_INIT;
    create();
    OK(rnnshimGetAttentionDescriptor(attention, &got, NULL, NULL));
    CHECK(memcmp(&given, &got, sizeof got) == 0);
    for (int p = Q; p <= O; p++) {
        rnnshimWeightLocation_t matrix = RNNSHIM_WEIGHT_LOCATION_INIT, bias = RNNSHIM_WEIGHT_LOCATION_INIT;
        OK(rnnshimGetAttentionWeightLocation(attention, (rnnshimProjection_t)p, &matrix, NULL));
        OK(rnnshimGetAttentionWeightLocation(attention, (rnnshimProjection_t)p, NULL, &bias));
        CHECK(matrix.offset == part_offset(&want, p) && matrix.rows == width_in(&want, p) && matrix.cols == width_out(&want, p));
        CHECK(bias.offset == part_offset(&want, 4 + p) && bias.rows == 1 && bias.cols == width_out(&want, p));
    }
    GIVES(BAD_PARAMETER, rnnshimGetAttentionWeightLocation(attention, (rnnshimProjection_t)4, NULL, NULL));
    OK(rnnshimDestroyAttentionDescriptor(attention));
}

static void refusals_write_nothing(void) {
    size_t bytes;
    OK(rnnshimCreateAttentionDescriptor(&attention));
    GIVES(BAD_PARAMETER, rnnshimGetAttentionWeightSize(attention, &bytes));
    MESSAGE_HAS("has not been set");
    OK(rnnshimDestroyAttentionDescriptor(attention));

    set_up();
    memset(values[O], 0xff, sizeof values[O]);
    const rnnshimAttentionForwardArgs_t good = forward;
#define REFUSED(change, status, message) \
    forward = good, forward.change;      \
    GIVES(status, run(RNNSHIM_TRAINING)); \
    MESSAGE_HAS(message)
    REFUSED(windowCount = 0, BAD_PARAMETER, "windowCount is 0");
    REFUSED(windowCount--, BAD_PARAMETER, "4 windows");
    REFUSED(windows = cut_short(sizeof windows - 8, PAGE), MEMORY_FAULT, "args->windows");
    REFUSED(kDesc = good.vDesc, BAD_PARAMETER, "key descriptor");
    REFUSED(weightBytes--, BUFFER_TOO_SMALL, "weight");
    REFUSED(reserveBytes--, BUFFER_TOO_SMALL, "reserve");
    REFUSED(oneStep = 1, BAD_PARAMETER, "training");
    check_output(0);
    tear_down();
}

/* ===== Ownership, for one slot while the other stays as it was ===== */

static rnnshimDropoutSlot_t slot;

static rnnshimDropoutSlot_t other(void) { return slot == RNNSHIM_SLOT_WEIGHTS ? RNNSHIM_SLOT_OUTPUT : RNNSHIM_SLOT_WEIGHTS; }

static rnnshimStatus_t set(rnnshimDropoutDescriptor_t in_slot, rnnshimDropoutDescriptor_t in_other) {
    rnnshimAttentionConfig_t config = settings();
    rnnshimDropoutDescriptor_t given[2];
    given[slot] = in_slot, given[other()] = in_other;
    return rnnshimSetAttentionDescriptor(attention, &config, given[0], given[1]);
}

static rnnshimStatus_t get(rnnshimDropoutDescriptor_t *from_slot, rnnshimDropoutDescriptor_t *from_other) {
    rnnshimDropoutDescriptor_t *wanted[2];
    wanted[slot] = from_slot, wanted[other()] = from_other;
    return rnnshimGetAttentionDescriptor(attention, NULL, wanted[0], wanted[1]);
}

static int holds(rnnshimOwnership_t in_slot, rnnshimOwnership_t in_other, int64_t live_dropouts) {
    rnnshimOwnership_t got[2];
    OK(rnnshimGetAttentionDropoutOwnership(attention, slot, &got[0]));
    OK(rnnshimGetAttentionDropoutOwnership(attention, other(), &got[1]));
    return got[0] == in_slot && got[1] == in_other && live(RNNSHIM_KIND_DROPOUT) == live_dropouts;
}

static const void *owner_of(const void *object) {
    const void *owner;
    OK(rnnshimGetOwner(object, &owner));
    return owner;
}

static void ownership_table(void) {
    rnnshimDropoutDescriptor_t taken, again, mine;
    OK(rnnshimCreateAttentionDescriptor(&attention));
    CHECK(holds(RNNSHIM_OWNED, RNNSHIM_OWNED, 2));
    OK(set(NULL, NULL));
    OK(get(NULL, NULL));
    CHECK(holds(RNNSHIM_OWNED, RNNSHIM_OWNED, 2));

    OK(get(&taken, NULL));
    OK(get(&again, NULL));
    CHECK(again == taken && owner_of(taken) == NULL && holds(RNNSHIM_BORROWED, RNNSHIM_OWNED, 2));

    OK(rnnshimAdoptAttentionDropout(attention, slot, taken));
    GIVES(NOT_OWNER, rnnshimDestroyDropoutDescriptor(taken));
    GIVES(NOT_OWNER, rnnshimAdoptAttentionDropout(attention, other(), taken));
    GIVES(NOT_OWNER, set(NULL, taken));
    OK(set(taken, NULL));
    CHECK(owner_of(taken) == attention && holds(RNNSHIM_OWNED, RNNSHIM_OWNED, 2));

    OK(rnnshimCreateDropoutDescriptor(&mine));
    OK(set(mine, mine));
    CHECK(holds(RNNSHIM_BORROWED, RNNSHIM_BORROWED, 1));
    GIVES(DOUBLE_DESTROY, rnnshimDestroyDropoutDescriptor(taken));
    OK(set(mine, NULL));
    CHECK(holds(RNNSHIM_BORROWED, RNNSHIM_OWNED, 2));

    OK(rnnshimDestroyDropoutDescriptor(mine));
    GIVES(USE_AFTER_DESTROY, get(&taken, &again));
    CHECK(holds(RNNSHIM_LOST, RNNSHIM_OWNED, 1));
    OK(set(NULL, NULL));
    GIVES(MEMORY_FAULT, get(&taken, map_pages(PAGE, PROT_READ)));
    GIVES(BAD_PARAMETER, rnnshimAdoptAttentionDropout(attention, (rnnshimDropoutSlot_t)2, NULL));
    CHECK(holds(RNNSHIM_OWNED, RNNSHIM_OWNED, 2));

    OK(get(&taken, NULL));
    OK(rnnshimDestroyAttentionDescriptor(attention));
    CHECK(live(RNNSHIM_KIND_DROPOUT) == 1);
    OK(rnnshimDestroyDropoutDescriptor(taken));
}

static void ownership_of_each_slot(void) {
    for (slot = RNNSHIM_SLOT_WEIGHTS; slot <= RNNSHIM_SLOT_OUTPUT; slot++) ownership_table();
}

/* At rate 1, the weights' dropout leaves what empty windows leave, and the output's only the residual. */
static void each_slot_drops_its_own_stage(void) {
    for (slot = RNNSHIM_SLOT_WEIGHTS; slot <= RNNSHIM_SLOT_OUTPUT; slot++) {
        const plain_attention whole = want;
        rnnshimDropoutDescriptor_t dropout;
        rnnshimDropoutConfig_t config = RNNSHIM_DROPOUT_CONFIG_INIT;
        config.rate = 1;
        set_up();
        OK(get(&dropout, NULL));
        OK(rnnshimSetDropoutDescriptor(dropout, NULL, &config));
        OK(run(RNNSHIM_TRAINING_WITHOUT_DROPOUT));
        check_output(MOST_STEPS);
        OK(run(RNNSHIM_TRAINING));
        if (slot == RNNSHIM_SLOT_WEIGHTS) memset(want.end, 0, sizeof want.end);
        if (slot == RNNSHIM_SLOT_OUTPUT) memset(want.weights, 0, sizeof want.weights);
        check_output(MOST_STEPS);
        OK(rnnshimDestroyDropoutDescriptor(dropout));
        GIVES(USE_AFTER_DESTROY, run(RNNSHIM_INFERENCE));
        tear_down();
        want = whole;
    }
}

MAIN(CASE(training_step), CASE(pytorch_layout), CASE(zero_scale), CASE(default_scale_and_all_keys), CASE(one_step_at_a_time),
     CASE(settings_and_locations), CASE(refusals_write_nothing), CASE(ownership_of_each_slot), CASE(each_slot_drops_its_own_stage))
