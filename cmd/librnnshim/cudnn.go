package main

import _ "github.com/rnnshim/rnnshim/capi/cudnn"
