#include "textflag.h"

// func swapFloatMode(mode FloatMode) (old FloatMode)
TEXT ·swapFloatMode(SB), NOSPLIT, $0-12
	MOVWU mode+0(FP), R0
	MRS   FPCR, R1
	MSR   R0, FPCR
	MOVW  R1, old+8(FP)
	RET

// func pause()
TEXT ·pause(SB), NOSPLIT, $0-0
	YIELD
	RET
