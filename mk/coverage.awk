# Sums a Go coverage profile by package, and fails if the total is under least percent.
# After the first, each line is "FILE:RANGE STATEMENTS RUNS".

function row(name, run, all) {
    printf "%-20s %10d %7d %7.1f%%\n", name, all, all - run, 100 * run / all
}

NR > 1 && $2 > 0 {
    name = substr($1, length(module) + 2)
    sub("/[^/]*$", "", name)
    if (!(name in statements)) names[++count] = name
    statements[name] += $2
    total += $2
    if ($3 > 0) {
        covered[name] += $2
        total_covered += $2
    }
}

END {
    printf "%-20s %10s %7s %8s\n", "package", "statements", "missed", "covered"
    for (i = 1; i <= count; i++) row(names[i], covered[names[i]], statements[names[i]])
    if (total) row("total", total_covered, total)
    if (!total || 100 * total_covered < least * total) {
        print "Coverage is under " least "%."
        exit 1
    }
}
