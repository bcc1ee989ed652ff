// SPDX-License-Identifier: GPL-2.0-only
/* The features that describe the CPUs: their model, and how they form cores, sockets and nodes. */
#include "util/proc.h"
#include "writer.h"

#define NODES "/sys/devices/system/node/"
#define TEXT_SIZE 4096
/* perf finds the parts of CPU_TOPOLOGY by assuming that its strings are padded to this. */
#define NAME_ALIGN 64

static void put_name(FILE *out, const char *name)
{
	static const char padding[NAME_ALIGN];
	size_t size = roundup(strlen(name) + 1, NAME_ALIGN);

	put_u32(out, size);
	fputs(name, out);
	fwrite(padding, size - strlen(name), 1, out);
}

static void put_description(FILE *out)
{
	char name[128];

	if (cpuinfo_field(name, sizeof(name), "model name"))
		put_name(out, name);
}

/* As perf writes it: the MIDR on arm64, and "vendor,family,model,stepping" on x86. */
static void put_id(FILE *out, unsigned int nr_cpus)
{
	static const char *const labels[] = { "vendor_id", "cpu family", "model", "stepping" };
	char parts[ARRAY_SIZE(labels)][32], id[sizeof(parts)];

	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++) {
		if (cpu_attribute(id, sizeof(id), cpu, CPU_MIDR)) {
			put_name(out, id);
			return;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		if (!cpuinfo_field(parts[i], sizeof(parts[i]), labels[i]))
			return;
	}
	snprintf(id, sizeof(id), "%s,%s,%s,%s", parts[0], parts[1], parts[2], parts[3]);
	put_name(out, id);
}

/* How many different lists of CPUs the files @name hold, and those lists. */
static void put_siblings(FILE *out, unsigned int nr_cpus, const char *name)
{
	char list[TEXT_SIZE], **lists = NULL;

	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++) {
		if (cpu_attribute(list, sizeof(list), cpu, name) && strtoul(list, NULL, 10) == cpu)
			arrput(lists, xstrdup(list));
	}
	put_u32(out, arrlenu(lists));
	array_for_each(item, lists) {
		put_name(out, *item);
		free(*item);
	}
	arrfree(lists);
}

/* An offline CPU has no place, which perf writes as -1. */
static void put_place(FILE *out, unsigned int cpu, const char *name)
{
	char id[16];

	put_u32(out, cpu_attribute(id, sizeof(id), cpu, name) ? strtol(id, NULL, 10) : -1);
}

static void put_cpu_topology(FILE *out, unsigned int nr_cpus)
{
	put_siblings(out, nr_cpus, "topology/core_siblings_list");
	put_siblings(out, nr_cpus, "topology/thread_siblings_list");
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++) {
		put_place(out, cpu, "topology/core_id");
		put_place(out, cpu, "topology/physical_package_id");
	}
	/* Dies are written even if there are none, or perf would take a record's padding for them. */
	put_siblings(out, nr_cpus, "topology/die_cpus_list");
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		put_place(out, cpu, "topology/die_id");
}

static void put_kilobytes(FILE *out, const char *meminfo, const char *label)
{
	const char *found = strstr(meminfo, label);

	put_u64(out, found ? strtoull(found + strlen(label), NULL, 10) : 0);
}

static void put_numa_topology(FILE *out)
{
	char text[TEXT_SIZE];
	int *nodes = NULL;

	if (read_line(text, sizeof(text), NODES "online") &&
	    ids_parse(&nodes, text, IDS_MAX_CPU, true)) {
		put_u32(out, arrlenu(nodes));
		array_for_each(node, nodes) {
			put_u32(out, *node);
			read_file(text, sizeof(text), NODES "node%d/meminfo", *node);
			put_kilobytes(out, text, "MemTotal:");
			put_kilobytes(out, text, "MemFree:");
			read_line(text, sizeof(text), NODES "node%d/cpulist", *node);
			put_name(out, text);
		}
	}
	arrfree(nodes);
}

void put_machine_feature(FILE *out, unsigned int nr_cpus, unsigned int feature)
{
	switch (feature) {
	case PERFDATA_FEATURE_CPUDESC:
		put_description(out);
		break;
	case PERFDATA_FEATURE_CPUID:
		put_id(out, nr_cpus);
		break;
	case PERFDATA_FEATURE_CPU_TOPOLOGY:
		put_cpu_topology(out, nr_cpus);
		break;
	case PERFDATA_FEATURE_NUMA_TOPOLOGY:
		put_numa_topology(out);
		break;
	}
}
