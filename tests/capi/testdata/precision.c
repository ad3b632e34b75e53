/* Reduced weights, through a descriptor and through a model, against a tanh RNN that is computed here. */
#include "harness.h"

enum { WIDTH = 96, STEPS = 3, WEIGHTS = 2 * WIDTH * WIDTH };

static float weights[WEIGHTS], x[STEPS][WIDTH];

/* The error of a sum: two roundings of 8 bits for int8, and else one of 11 or 8. */
static const double tolerances[] = {
    [RNNSHIM_PRECISION_FLOAT16] = 0x1p-10, [RNNSHIM_PRECISION_BFLOAT16] = 0x1p-7, [RNNSHIM_PRECISION_INT8] = 0x1p-6};

static rnnshimRNNDescriptor_t new_rnn(rnnshimPrecision_t precision) {
    rnnshimRNNDescriptor_t rnn;
    rnnshimRNNConfig_t config = lstm_config(WIDTH, WIDTH, 1);
    config.cell = RNNSHIM_CELL_TANH;
    config.bias = RNNSHIM_BIAS_NONE;
    config.precision = precision;
    OK(rnnshimCreateRNNDescriptor(&rnn));
    OK(rnnshimSetRNNDescriptor(rnn, &config, NULL));
    OK(rnnshimInitRNNWeights(rnn, 1, weights, sizeof weights));
    for (int i = 0; i < STEPS * WIDTH; i++) x[i / WIDTH][i % WIDTH] = sinf(i);
    return rnn;
}

/* y must be near the exact one, and yet show that something was rounded. */
static void check_output(float y[STEPS][WIDTH], rnnshimPrecision_t precision) {
    double h[STEPS + 1][WIDTH] = {{0}}, largest = 0;
    for (int t = 0; t < STEPS; t++) {
        for (int unit = 0; unit < WIDTH; unit++) {
            double sum = 0;
            for (int k = 0; k < WIDTH; k++)
                sum += weights[unit * WIDTH + k] * (double)x[t][k] + weights[(WIDTH + unit) * WIDTH + k] * h[t][k];
            h[t + 1][unit] = tanh(sum);
            CHECK_NEAR(y[t][unit], h[t + 1][unit], tolerances[precision]);
            largest = fmax(largest, fabs(y[t][unit] - h[t + 1][unit]));
        }
    }
    CHECK(largest > tolerances[precision] / 32);
}

static void check_steps(rnnshimStepper_t stepper, rnnshimPrecision_t precision) {
    float y[STEPS][WIDTH];
    for (int t = 0; t < STEPS; t++) OK(rnnshimStep(stepper, 1, x[t], y[t]));
    check_output(y, precision);
    OK(rnnshimDestroyStepper(stepper));
}

static void a_descriptor_runs_prepared_inference_alone(void) {
    rnnshimHandle_t handle;
    OK(rnnshimCreate(&handle));
    for (rnnshimPrecision_t precision = RNNSHIM_PRECISION_FLOAT16; precision <= RNNSHIM_PRECISION_INT8; precision++) {
        float y[STEPS][WIDTH];
        void *prepared;
        rnnshimRNNDescriptor_t rnn = new_rnn(precision);
        rnnshimRNNForwardArgs_t args = RNNSHIM_RNN_FORWARD_ARGS_INIT;
        args.xDesc = args.yDesc = new_sequence(RNNSHIM_FLOAT32, STEPS, 1, WIDTH, NULL);
        args.x = x, args.y = y, args.weights = weights, args.weightBytes = sizeof weights;
        GIVES(BAD_PARAMETER, rnnshimRNNForward(handle, rnn, RNNSHIM_INFERENCE, &args));
        MESSAGE_HAS("the weights are not prepared");

        OK(rnnshimGetRNNPreparedSize(handle, rnn, &args.weightBytes));
        CHECK(args.weightBytes < sizeof weights * (precision == RNNSHIM_PRECISION_INT8 ? 0.3 : 0.55));
        OK(rnnshimMalloc(handle, &prepared, args.weightBytes, "prepared"));
        OK(rnnshimPrepareRNNWeights(handle, rnn, prepared, args.weightBytes, weights, sizeof weights));
        args.weights = prepared, args.isPrepared = 1;
        OK(rnnshimRNNForward(handle, rnn, RNNSHIM_INFERENCE, &args));
        check_output(y, precision);
        GIVES(NOT_SUPPORTED, rnnshimRNNForward(handle, rnn, RNNSHIM_TRAINING, &args));
        MESSAGE_HAS("weights are for inference");

        rnnshimStepper_t stepper;
        rnnshimStepperConfig_t config = RNNSHIM_STEPPER_CONFIG_INIT;
        config.batch = 1, config.weights = weights, config.weightBytes = sizeof weights;
        OK(rnnshimCreateStepper(&stepper, handle, rnn, &config));
        check_steps(stepper, precision);

        OK(rnnshimFree(handle, prepared));
        OK(rnnshimDestroySequenceDescriptor(args.xDesc));
        OK(rnnshimDestroyRNNDescriptor(rnn));
    }
    OK(rnnshimDestroy(handle));
}

static void a_model_runs_reduced_and_keeps_its_weights(void) {
    for (rnnshimPrecision_t precision = RNNSHIM_PRECISION_FLOAT16; precision <= RNNSHIM_PRECISION_INT8; precision++) {
        static float kept[WEIGHTS];
        float y[STEPS][WIDTH];
        rnnshimModel_t model;
        rnnshimRNNDescriptor_t rnn = new_rnn(RNNSHIM_PRECISION_FULL);
        rnnshimModelOptions_t options = RNNSHIM_MODEL_OPTIONS_INIT;
        options.precision = precision;
        OK(rnnshimCreateModel(&model, rnn, weights, sizeof weights, &options));
        rnnshimModelInfo_t info = RNNSHIM_MODEL_INFO_INIT;
        OK(rnnshimGetModelInfo(model, &info));
        CHECK(info.precision == precision && info.preparedBytes > sizeof weights / 4 && info.preparedBytes < 0.55 * sizeof weights);

        rnnshimModelRunArgs_t run = {sizeof run, .steps = STEPS, .batch = 1, .x = x, .y = y};
        OK(rnnshimRunModel(model, &run));
        check_output(y, precision);
        rnnshimStepper_t stepper;
        OK(rnnshimCreateModelStepper(&stepper, model, 1));
        check_steps(stepper, precision);

        rnnshimRNNConfig_t config = RNNSHIM_RNN_CONFIG_INIT;
        OK(rnnshimSetRNNDescriptorFromModel(rnn, model, NULL));
        OK(rnnshimGetRNNDescriptor(rnn, &config, NULL));
        OK(rnnshimGetModelWeights(model, kept, sizeof kept));
        CHECK(config.precision == RNNSHIM_PRECISION_FULL && memcmp(kept, weights, sizeof kept) == 0);
        OK(rnnshimDestroyModel(model));
        OK(rnnshimDestroyRNNDescriptor(rnn));
    }
}

static void a_model_refuses_what_it_cannot_reduce(void) {
    rnnshimModel_t model;
    rnnshimModelOptions_t options = RNNSHIM_MODEL_OPTIONS_INIT;
    options.precision = (int64_t)1 << 32;
    GIVES(BAD_PARAMETER, rnnshimLoadModel(&model, "../../model/testdata/lstm.safetensors", &options));
    MESSAGE_HAS("the precision is 4294967296");

    rnnshimRNNDescriptor_t rnn = new_rnn(RNNSHIM_PRECISION_INT8);
    weights[7] = NAN;
    GIVES(BAD_PARAMETER, rnnshimCreateModel(&model, rnn, weights, sizeof weights, NULL));
    MESSAGE_HAS("element 7 of the input matrix");
    OK(rnnshimDestroyRNNDescriptor(rnn));
}

MAIN(CASE(a_descriptor_runs_prepared_inference_alone), CASE(a_model_runs_reduced_and_keeps_its_weights),
     CASE(a_model_refuses_what_it_cannot_reduce))
