package translate

import (
	"cmp"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var noise = regexp.MustCompile(`(?m)^#.*|\s|::rnnshim_kernel::|__attribute__\(\(__unused__\)\)|rnnshim_variable_\d+`)

func bare(source string) string { return noise.ReplaceAllString(source, "") }

func TestSource(t *testing.T) {
	for source, want := range map[string]string{
		"void f() { return ::a::k<T<U>, (1>2)><<<1,\n2>>>(x); }":               "void f() { return (site(1, 2), ::a::k<T<U>, (1>2)>(x)); }",
		"void f() { if (a) (k)<<<g<A<B<C>>>(), 2>>>(); }":                      "void f() { if (a) (site(g<A<B<C>>>(), 2), (k)()); }",
		"void f() { p->of(1)[2]<<<n >> 1, 2>>>(), q; }":                        "void f() { (site(n >> 1, 2), p->of(1)[2]()), q; }",
		"void f() { case 1: A<T>::template k<1><<<1, 2>>>(); }":                "void f() { case 1: (site(1, 2), A<T>::template k<1>()); }",
		"friend S &operator<<<T>(S &, A<B<C<D>>>(x));":                         "",
		`char c = '"', *s = "\"<<<", *r = R"(")<<<)"; int n = 1'0;`:            "",
		"void f() { cudaLaunchKernel(reinterpret_cast<const void *>(k), a); }": "void f() { cudaLaunchKernel((k), a); }",
		"void f() { cudaLaunchKernel((k), a); }":                               "",

		"template <class T, bool = N < 2> __global__ void __launch_bounds__(N, 2) k(T t = {}) { f(); };":                                        "template <class T, bool = N < 2> void k(T t = {}) { launch(__func__, bounds(N, 2), [=]() mutable -> void { f(); }); };",
		"template <bool = N < 2> struct S : B<int(int)> { S() : a{1}, b{2} {} bool operator<(S) {} __device__ int f() { asm(\"trap;\"); } } s;": "template <bool = N < 2> struct S : B<int(int)> { S() : a{1}, b{2} {} bool operator<(S) {} int f() { ::__trap(); } } s;",
		`__device__ void f() { asm volatile("" ::: "memory"); } void g() { asm("nop"); }`:                                                       `static void f() { asm volatile("" ::: "memory"); } void g() { asm("nop"); }`,
		"__noinline__ void f(); __attribute__((__noinline__)) void g();":                                                                        "__attribute__((__noinline__)) void f(); __attribute__((__noinline__)) void g();",

		"void f() { static __shared__ int a; extern volatile __shared__ A<1, 2> b[], c[][4]; }": "void f() { static thread_local int a; volatile static thread_local A<1, 2> (&b)[] = shared_memory(), (&c)[][4] = shared_memory(); }",
		"__device__ F a = f<1, 2>, *b[2] = {0, 0};":                                             "static F a = f<1, 2>, *b[2] = {0, 0}; static variable(&a, sizeof a); static variable(&b, sizeof b);",
		"extern __constant__ int a; __constant__ int a{1};":                                     "extern int a; int a{1}; static variable(&a, sizeof a);",
		"alignas(8) __device__ int a; __device__ int f(int);":                                   "alignas(8) static int a; static variable(&a, sizeof a); int f(int);",

		"template <class T> __device__ T f(T) {} template <> __device__ int f(int) {}":            "template <class T> static T f(T) {} template <> int f(int) {}",
		"struct S { friend int f(S); int g(); }; __device__ int f(S) {} __device__ int S::g() {}": "struct S { friend int f(S); int g(); }; int f(S) {} int S::g() {}",

		"__device__ void f(volatile int *v, int *p) { volatile int n = 0; n = 1; p[0] = v[1]; if (p) v[0] += 1; }": "static void f(volatile int *v, int *p) { volatile int n = 0; n = 1; in_step(1); p[0] = v[1]; in_step(2); if (p) { in_step(3); v[0] += read_in_step(4, 1), in_step(5); }; in_step(6); }",
		"__device__ void f() { ((volatile int *)p)[0] = 1; }":                                                      "static void f() { in_step(1); ((volatile int *)p)[0] = read_in_step(2, 1), in_step(3); }",
	} {
		got, err := Source(source, Options{})
		require.NoError(t, err, source)
		assert.Equal(t, bare(cmp.Or(want, source)), bare(got))
		assert.Equal(t, strings.Count(source, "\n"), strings.Count(got, "\n"), source)
	}
}

func TestFaultsHaveTheirPlace(t *testing.T) {
	for source, want := range map[string]string{
		"void f() { <<<1, 1>>>(); }":          "want a kernel before <<<",
		"void f() { k<<<1, 1>>>; }":           "want >>> and the kernel's arguments",
		"void f() { k<<<1, 1>>(); }":          "want >>> and the kernel's arguments",
		"void f() { (; }":                     "this } does not match the ( at line 8",
		"extern __shared__ int a[]":           "and a semicolon",
		"void f() {":                          "this { is never closed",
		"}":                                   "this } closes nothing",
		"void f() { __global__ void k() {} }": "must be defined in a namespace",
	} {
		_, err := Source("# 7 \"a b.cu\"\n\n"+source, Options{})
		require.ErrorContains(t, err, "a b.cu:8: error: ", source)
		assert.ErrorContains(t, err, want)
	}
}

func TestMerge(t *testing.T) {
	// A line is the same in both passes, or has the host's text, a bar and the device's.
	var host, device, want strings.Builder
	for _, line := range [][2]string{
		{"int a;", "int a;"},
		{"|typedef int needed;", "typedef int needed;"},
		{"void h() {", "void h() {"},
		{"|on_device();", ""},
		{"int n = 1;|int n = 2;", "int n = 1;"},
		{"each([] __device__ { f(1); }); }|each([] __device__ { f(2); }); }", "each([] __device__ { f(2); }); }"},
		{"__device__ void old() {}|", ""},
		{"__global__ void k() { f(1); }|__global__ void k() { f(2); }", "__global__ void k() { f(2); }"},
		{"__host__ __device__ int b() { f(1); }|__host__ __device__ int b() { f(2); }", "__host__ __device__ int b() { if (running) { f(2); } else { f(1); } }"},
		{"__host__ __device__ int c() { f(1); }|__host__ __device__ int c() { asm(x); }", "__host__ __device__ int c() { f(1); }"},
		{"void only_for_the_host() {}|", "void only_for_the_host() {}"},
	} {
		left, right, differs := strings.Cut(line[0], "|")
		if !differs {
			right = left
		}
		host.WriteString(left + "\n")
		device.WriteString(right + "\n")
		want.WriteString(line[1])
	}
	const marker = "# 1 \"a.cu\"\n"
	got, err := Merge(marker+host.String(), marker+device.String())
	require.NoError(t, err)
	assert.Equal(t, bare(want.String()), bare(got))
	assert.Contains(t, got, "# 8 \"a.cu\"\n__global__")
}

func FuzzSource(f *testing.F) {
	f.Add("extern __shared__ int a[]; __device__ int (*p)(), q = 1; __global__ void k(volatile int *v) { v[0] = 1; asm(\"x\"); } void f() { k<1><<<1, 2>>>(); }")
	f.Add("int a;\n\u00a0\n\u0085")
	f.Fuzz(func(t *testing.T, source string) {
		if got, err := Source(source, Options{}); err == nil && !strings.Contains(source, "\"") && !strings.Contains(source, "'") {
			assert.Equal(t, strings.Count(source, "\n"), strings.Count(got, "\n"))
		}
		_, _ = Merge(source, source[len(source)/2:])
	})
}
