/* Checkpoints, the live report and the profile, asked for from inside the program. */
#include "harness.h"

#include <unistd.h>

static int output;

/* Gives what has been written to output since the last call. */
static const char *written(void) {
    static char text[1 << 14];
    ssize_t length = pread(output, text, sizeof text - 1, 0);
    CHECK(length >= 0 && ftruncate(output, 0) == 0 && lseek(output, 0, SEEK_SET) == 0);
    text[length] = 0;
    return text;
}

static void since_a_checkpoint(void) {
    rnnshimRNNDescriptor_t rnn;
    rnnshimDropoutDescriptor_t dropout;
    rnnshimCheckpoint_t checkpoint;
    void *block;
    int64_t objects;
    size_t bytes;
    char place[32];
    output = memfd_create("output", 0);
    OK(rnnshimCreateRNNDescriptor(&rnn));
    OK(rnnshimCreateCheckpoint(&checkpoint));
    CHECK(live(RNNSHIM_KIND_ALL) == 2);
    OK(rnnshimSetTracking(1));
    OK(rnnshimMalloc(NULL, &block, 48, "gradient"));
    snprintf(place, sizeof place, "reports.c:%d", __LINE__ - 1);
    CHECK(isnan(*(float *)block));
    OK(rnnshimSetTracking(0));
    OK(rnnshimGetRNNDescriptor(rnn, NULL, &dropout));

    OK(rnnshimGetLiveTotals(checkpoint, &objects, &bytes));
    CHECK(objects == 2 && bytes == 48);
    OK(rnnshimGetLiveTotals(NULL, &objects, NULL));
    CHECK(objects == 3);
    OK(rnnshimWriteLiveReport(checkpoint, RNNSHIM_FORMAT_TEXT, output));
    const char *text = written();
    CHECK(strstr(text, place) && strstr(text, "\"gradient\"") && strstr(text, "dropout") && !strstr(text, "RNN descriptor"));
    OK(rnnshimWriteLiveReport(NULL, RNNSHIM_FORMAT_JSON, output));
    text = written();
    CHECK(text[0] == '{' && strstr(text, "\"rnn\""));

    OK(rnnshimDestroyCheckpoint(checkpoint));
    OK(rnnshimFree(NULL, block));
    OK(rnnshimDestroyRNNDescriptor(rnn));
    OK(rnnshimDestroyDropoutDescriptor(dropout));
}

static void bad_checkpoints_and_outputs(void) {
    rnnshimCheckpoint_t checkpoint;
    rnnshimTensorDescriptor_t tensor;
    OK(rnnshimCreateTensorDescriptor(&tensor));
    OK(rnnshimCreateCheckpoint(&checkpoint));
    GIVES(BAD_PARAMETER, rnnshimWriteLiveReport(checkpoint, RNNSHIM_FORMAT_TEXT, -1));
    MESSAGE_HAS("file descriptor -1");
    GIVES(BAD_PARAMETER, rnnshimWriteLiveReport(checkpoint, (rnnshimFormat_t)2, 2));
    OK(rnnshimDestroyCheckpoint(checkpoint));
    GIVES(DOUBLE_DESTROY, rnnshimDestroyCheckpoint(checkpoint));
    GIVES(USE_AFTER_DESTROY, rnnshimGetLiveTotals(checkpoint, NULL, NULL));
    GIVES(WRONG_KIND, rnnshimDestroyCheckpoint((rnnshimCheckpoint_t)tensor));
    GIVES(UNKNOWN_HANDLE, rnnshimDestroyCheckpoint((rnnshimCheckpoint_t)1));
    OK(rnnshimDestroyTensorDescriptor(tensor));
}

static void profile(void) {
    output = memfd_create("output", 0);
    OK(rnnshimSetProfiling(1));
    for (int i = 0; i < 3; i++) {
        void *block;
        OK(rnnshimMalloc(NULL, &block, 100, NULL));
        OK(rnnshimSetProfiling(0));
        OK(rnnshimFree(NULL, block));
        OK(rnnshimSetProfiling(1));
    }
    OK(rnnshimWriteProfile(RNNSHIM_FORMAT_JSON, output));
    const char *text = written();
    CHECK(strstr(text, "\"rnnshimMalloc\",\"calls\":3") && strstr(text, "\"allocated_bytes\":300,\"peak_bytes\":100"));
    CHECK(!strstr(text, "rnnshimFree") && !strstr(text, "Allocate"));
    OK(rnnshimResetProfile());
    OK(rnnshimWriteProfile(RNNSHIM_FORMAT_TEXT, output));
    text = written();
    CHECK(strstr(text, "total ms") && !strstr(text, "rnnshimMalloc"));
}

MAIN(CASE(since_a_checkpoint), CASE(bad_checkpoints_and_outputs), CASE(profile))
