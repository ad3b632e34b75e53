package onnx

// The numbers of the fields that are read, from onnx.proto.
const (
	modelGraph, modelFunction = 7, 25

	graphNode, graphInitializer, graphSparseInitializer = 1, 5, 15
	graphInput, graphOutput, graphValueInfo             = 11, 12, 13

	functionName, functionDomain, functionOverload = 1, 10, 13
	functionInput, functionOutput                  = 4, 5
	functionNode, functionDefault                  = 7, 11

	nodeInput, nodeOutput, nodeName, nodeAttribute = 1, 2, 3, 5
	nodeOperator, nodeDomain, nodeOverload         = 4, 7, 8

	attributeName, attributeReference                = 1, 21
	attributeFloat, attributeInt, attributeString    = 2, 3, 4
	attributeFloats, attributeInts, attributeStrings = 7, 8, 9
	attributeTensor, attributeSparseTensor           = 5, 22
	attributeGraph, attributeGraphs                  = 6, 11

	tensorDims, tensorType, tensorSegment, tensorName = 1, 2, 3, 8
	tensorFloats, tensorInt32s, tensorInt64s          = 4, 5, 7
	tensorRaw, tensorDoubles, tensorUint64s           = 9, 10, 11
	tensorExternal, tensorLocation                    = 13, 14
	entryKey, entryValue                              = 1, 2
	sparseValues, sparseDims                          = 1, 3

	infoName, infoType                 = 1, 2
	typeTensor, typeElement, typeShape = 1, 1, 2
	shapeDim, dimValue, dimName        = 1, 1, 2
)
