/* step_twice MODEL X... streams two sequences through a model and prints y, and does so again after a reset. */
#include "harness.h"

int main(int argc, char **argv) {
    enum { BATCH = 2, ROOM = 256 };
    float x[ROOM], y[ROOM];
    CHECK(argc - 2 <= ROOM);
    for (int i = 2; i < argc; i++) x[i - 2] = strtof(argv[i], NULL);
    rnnshimModel_t model;
    rnnshimModelInfo_t info = RNNSHIM_MODEL_INFO_INIT;
    rnnshimStepper_t stepper;
    OK(rnnshimLoadModel(&model, argv[1], NULL));
    OK(rnnshimGetModelInfo(model, &info));
    OK(rnnshimCreateModelStepper(&stepper, model, BATCH));
    for (int round = 0; round < 2; round++) {
        for (int at = 0; at < argc - 2; at += BATCH * info.inputSize) {
            OK(rnnshimStep(stepper, 1, x + at, y));
            for (int i = 0; i < BATCH * info.outputSize; i++) printf("%.9g\n", y[i]);
        }
        OK(rnnshimResetStepper(stepper));
    }
    OK(rnnshimDestroyStepper(stepper));
    OK(rnnshimDestroyModel(model));
    CHECK_NOTHING_LIVE();
}
