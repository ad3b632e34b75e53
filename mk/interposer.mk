# The library that rnnshim check --vendor preloads. It is plain C, and exports without symbol versions so that it
# matches those of any vendor's release.

INTERPOSER := $(BUILD)/lib/rnnshim/librnnshim-interposer.so

.PHONY: interposer
all: interposer
interposer: $(INTERPOSER)

$(INTERPOSER): $(wildcard capi/interposer/*)
	mkdir -p $(@D) && $(CC) -std=gnu11 $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -shared -fPIC -fvisibility=hidden \
	    -fasynchronous-unwind-tables -o $@ $(filter %.c,$^) $(LDFLAGS) -Wl,-z,defs -pthread -ldl
