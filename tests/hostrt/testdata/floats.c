/* Turns each float of its input into a half and a bfloat16, and writes both, as bits and widened again. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdio.h>

int main(void) {
    for (float value; fread(&value, sizeof value, 1, stdin) == 1;) {
        struct {
            __half narrow_half;
            __nv_bfloat16 narrow_bfloat16;
            float wide_half, wide_bfloat16;
        } out = {__float2half(value), __float2bfloat16(value), 0, 0};
        out.wide_half = __half2float(out.narrow_half);
        out.wide_bfloat16 = __bfloat162float(out.narrow_bfloat16);
        fwrite(&out, sizeof out, 1, stdout);
    }
    return 0;
}
