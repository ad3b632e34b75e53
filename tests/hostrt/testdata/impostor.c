/* Plays a vendor's runtime, which a program was linked to. */
int hipGetDeviceCount(int *count) {
    *count = 99;
    return 0;
}
