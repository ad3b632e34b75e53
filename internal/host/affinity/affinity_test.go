package affinity

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuotas(t *testing.T) {
	const (
		v2 = "30 1 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n"
		v1 = "31 1 0:27 / /set rw - cgroup cgroup rw,cpuset\n32 1 0:28 / /cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
	)
	type files = map[string]string
	for name, c := range map[string]struct {
		mounts, groups string
		files          files
		want           int
	}{
		"no cgroups":         {"", "", nil, noQuota},
		"no limit":           {v2, "0::/a", files{"cg/a/cpu.max": "max 100000"}, noQuota},
		"one CPU":            {v2, "0::/a", files{"cg/a/cpu.max": "100000 100000"}, 1},
		"less than one":      {v2, "0::/a", files{"cg/a/cpu.max": "1000 100000"}, 1},
		"rounded up":         {v2, "0::/a", files{"cg/a/cpu.max": "125000 50000"}, 3},
		"on a parent":        {v2, "0::/a/b/c", files{"cg/a/cpu.max": "200000 100000", "cg/a/b/c/cpu.max": "800000 100000"}, 2},
		"on a sibling":       {v2, "0::/a/b", files{"cg/a/c/cpu.max": "100000 100000"}, noQuota},
		"in a namespace":     {v2, "0::/", files{"cg/cpu.max": "100000 100000"}, 1},
		"outside of it":      {v2, "0::/../b", files{"cg/cpu.max": "100000 100000"}, noQuota},
		"junk":               {v2 + "x - cgroup2\n", "junk\n0::/a", files{"cg/a/cpu.max": "100000 0", "cg/cpu.max": "?"}, noQuota},
		"a mounted subtree":  {`1 1 0:1 /p\040q /c\040g rw - cgroup2 none rw`, "0::/p q/r", files{"c g/r/cpu.max": "300000 100000"}, 3},
		"a like-named group": {"1 1 0:1 /p /cg rw - cgroup2 none rw", "0::/pq", files{"cg/cpu.max": "100000 100000"}, noQuota},
		"v1, on a parent, beside v2": {v1 + v2, "3:cpuset:/other\n2:cpu,cpuacct:/a/b\n0::/", files{
			"cpu/a/b/cpu.cfs_quota_us": "-1", "cpu/a/b/cpu.cfs_period_us": "100000",
			"cpu/a/cpu.cfs_quota_us": "200000", "cpu/a/cpu.cfs_period_us": "100000",
			"cpu/other/cpu.cfs_quota_us": "100000", "cpu/other/cpu.cfs_period_us": "100000",
		}, 2},
	} {
		root := t.TempDir()
		write := func(name, text string) {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text+"\n"), 0o600))
		}
		write("proc/self/mountinfo", c.mounts)
		write("proc/self/cgroup", c.groups)
		for name, text := range c.files {
			write(name, text)
		}
		assert.Equal(t, c.want, quota(root), name)
	}
}

func TestTheQuotaCapsTheProcessors(t *testing.T) {
	own := ownQuota
	defer func() { ownQuota = own }()
	ownQuota = func() int { return 1 }
	require.Equal(t, 1, Current().Processors())
	require.Equal(t, 1, Mask{}.Processors())
}
