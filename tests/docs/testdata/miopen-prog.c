/* What the manual calls miopen-prog.c. */
#include <miopen/miopen.h>

int main(void) {
    miopenRNNDescriptor_t rnn;
    return miopenCreateRNNDescriptor(&rnn) || miopenDestroyRNNDescriptor(rnn);
}
