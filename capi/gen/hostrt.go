package main

func init() {
	faces = append(faces, face{
		Header:      "../capi/hostrt/entries.h",
		Package:     "hostrt",
		Status:      "hostrtStatus_t",
		Unavailable: "HOSTRT_UNAVAILABLE",
		Prefix:      "rnnshim_",
		Shared:      true,
		Handles:     map[string]string{"hostrtStream_t": "stream", "hostrtEvent_t": "event"},
	})
}
