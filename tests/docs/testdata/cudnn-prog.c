/* What the manual calls cudnn-prog. */
#include <cudnn.h>

int main(void) {
    cudnnRNNDescriptor_t rnn;
    return cudnnCreateRNNDescriptor(&rnn) || cudnnDestroyRNNDescriptor(rnn);
}
