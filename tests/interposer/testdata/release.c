/* A plug-in that succeeds if it reaches the release of the mock runtime that it was linked to. */
int cudaStreamSynchronize(void *stream);

int reach(void) {
    int release = 0;
    return cudaStreamSynchronize(&release) != 0 || release != RELEASE;
}
