// SPDX-License-Identifier: GPL-2.0-only
/* Describing the machine that a live run is on. */
#include <glob.h>

#include "machine.h"
#include "probe.h"
#include "util/proc.h"

#define PMUS "/sys/bus/event_source/devices/"

static void read_cpu(struct machine *machine)
{
	char midr[32];

	if (cpu_attribute(midr, sizeof(midr), 0, CPU_MIDR))
		snprintf(machine->cpu, sizeof(machine->cpu), "MIDR %s", midr);
	else
		cpuinfo_field(machine->cpu, sizeof(machine->cpu), "model name");
	make_printable(machine->cpu);
}

/* Only x86's drivers have a name apart from that of their directory. */
static void read_pmu(struct machine *machine)
{
	glob_t found;

	if (read_line(machine->pmu, sizeof(machine->pmu), PMUS "cpu/caps/pmu_name") ||
	    glob(PMUS "{cpu/type,cpum_cf/type,*/cpus}", GLOB_BRACE, NULL, &found))
		return;
	*strrchr(found.gl_pathv[0], '/') = '\0';
	snprintf(machine->pmu, sizeof(machine->pmu), "%s", found.gl_pathv[0] + strlen(PMUS));
	globfree(&found);
}

static const char *hypervisor(void)
{
	char flags[4096];

	cpuinfo_field(flags, sizeof(flags), "flags");
	if (file_contains("/sys/class/dmi/id/sys_vendor", "QEMU") ||
	    file_contains("/sys/firmware/devicetree/base/compatible", "dummy-virt"))
		return "QEMU";
	if (strstr(flags, " hypervisor") || file_contains("/proc/sysinfo", "VM00 "))
		return "some";
	return *flags ? "none" : "";
}

void machine_read(struct machine *machine)
{
	*machine = (struct machine){
		.hz = ticks_per_second(),
		.max_sample_rate = sysctl_read(SYSCTL_MAX_RATE, 0),
		.cpu_time_max_percent = sysctl_read(SYSCTL_PERCENT, 0),
		.hypervisor = hypervisor(),
	};
	if (uname(&machine->system))
		die("cannot tell which kernel this is: %m");
	read_cpu(machine);
	read_pmu(machine);
}

/* Other drivers accept precise_ip and ignore it, so opening an event does not tell. */
bool machine_has_precise_events(void)
{
	char level[16];

	return (read_line(level, sizeof(level), PMUS "cpu/caps/max_precise") ||
		read_line(level, sizeof(level), PMUS "cpu_core/caps/max_precise")) &&
	       strcmp(level, "0") != 0;
}
