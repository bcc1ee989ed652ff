# SPDX-License-Identifier: GPL-2.0-only
#
# awk -v seed=N -v count=N -f events.awk: draws that many strings from perf's grammar of events.
# The input describes the machine, in lines of "pmu NAME", "alias NAME", "field NAME BITS" and
# "tracepoint NAME". The generator is Park and Miller's, so that every awk draws the same.

function below(bound) {
	seed = seed * 16807 % 2147483647
	return int(seed / 8) % bound
}

function pick(words,   list, count) {
	count = split(words, list, " ")
	return list[1 + below(count)]
}

function maybe(odds, text) {
	return below(odds) ? "" : text
}

function number(bound) {
	return sprintf(pick("%d 0x%x 0x%X 0%d"), below(bound))
}

function any_case(word) {
	return below(4) ? word : toupper(word)
}

# Each letter comes once at most, as perf demands.
function modifiers(letters,   chosen, letter, left) {
	for (left = 1 + below(3); left; left--) {
		letter = pick(letters)
		if (!index(chosen, letter))
			chosen = chosen letter
	}
	return chosen
}

function label() {
	return "name=" pick("mine a.b_c 'x-1'")
}

function hardware() {
	return pick("cycles cpu-cycles instructions cache-references cache-misses branches " \
		"branch-instructions branch-misses bus-cycles stalled-cycles-frontend ref-cycles " \
		"idle-cycles-frontend stalled-cycles-backend idle-cycles-backend")
}

function software() {
	return pick("cpu-clock task-clock page-faults faults minor-faults major-faults cs dummy " \
		"context-switches cpu-migrations migrations alignment-faults emulation-faults " \
		"cgroup-switches")
}

# perf knows which operations each cache has, and takes a lone "bpu" for three modifiers.
function cache(   name, operation, result) {
	operation = "load loads read"
	if (!below(3)) {
		name = pick("iTLB i-tlb Instruction-TLB bpu btb bpc")
	} else if (!below(3)) {
		name = pick("L1-icache l1-i l1i L1-instruction")
		operation = operation " prefetch prefetches speculative-read speculative-load"
	} else {
		name = pick("L1-dcache l1-d l1d L1-data LLC L2 dTLB d-tlb Data-TLB node")
		operation = operation " store stores write prefetch prefetches"
	}
	operation = below(4) || name == "bpu" ? "-" pick(operation) : ""
	result = maybe(2, "-" pick("refs Reference ops access misses miss"))
	return name operation result
}

function breakpoint(   access) {
	access = maybe(2, ":" pick("r w rw wr x"))
	return sprintf("mem:" pick("%d 0x%x"), 4096 + 8 * below(1000)) \
		(access == ":x" ? "" : maybe(2, "/" pick("1 2 4 8"))) access
}

function field(   name) {
	name = pick(fields)
	return bits[name] == 1 && below(2) ? name : name "=" number(2 ^ (bits[name] < 8 ? bits[name] : 8))
}

function terms(   form, first) {
	form = below(6)
	if (form == 0)
		first = any_case(pick(aliases))
	else if (form == 1)
		first = "event=" pick(aliases)
	else if (form == 2)
		first = "config=" number(256)
	else if (form == 3)
		first = sprintf(pick("r%x r0x%x"), below(256))
	else
		first = "event=" number(256)
	if (below(2))
		first = below(2) ? first "," field() : field() "," first
	return first maybe(4, "," label())
}

function event(letters,   form, text, slashes) {
	form = below(12)
	if (form < 3)
		text = (below(4) ? pmu : substr(pmu, 1, length(pmu) - 1) "*") "/" terms() "/"
	else if (form == 3)
		text = hardware()
	else if (form == 4)
		text = below(4) ? software() : "software/" (below(2) ? software() : "config=" below(9)) "/"
	else if (form < 7)
		text = cache()
	else if (form == 7)
		text = sprintf("r%x", below(65536))
	else if (form == 8)
		text = any_case(pick(aliases)) maybe(3, "/" field() "/")
	else if (form == 9)
		text = pick(tracepoints)
	else if (form == 10)
		text = breakpoint()
	else
		text = below(2) ":" number(7)
	if (text !~ /\/$/ && !below(4))
		text = text "/" (form != 9 && below(3) ? label() : "") "/"
	slashes = text ~ /\/$/
	return text maybe(2, (slashes ? "" : ":") modifiers(letters))
}

# A member never names all three modes: perf would take that for none, and keep only the group's.
function group(   text, left) {
	text = event("u k I")
	for (left = below(3); left; left--)
		text = text "," maybe(4, " ") event("k h I")
	return maybe(4, "mine") "{" text "}" maybe(2, ":" modifiers("u k h I S W G H"))
}

$1 == "pmu" { pmu = $2 }
$1 == "alias" { aliases = aliases " " $2 }
$1 == "field" && $2 != "event" { fields = fields " " $2; bits[$2] = $3 }
$1 == "tracepoint" { tracepoints = tracepoints " " $2 }

END {
	while (count--)
		print (below(4) ? event("u k h I G H S D") : group())
}
