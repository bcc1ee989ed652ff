// SPDX-License-Identifier: GPL-2.0-only
/* Opening /dev/pmcount, and naming the command that helps when that fails. */
#include <glob.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "device.h"
#include "util/proc.h"

#define MODULES "/lib/modules/"

/* modprobe() returns 0 or a negative errno, which is the kernel's or one of these. */
#define MODPROBE_NOT_INSTALLED ENOPROTOOPT
#define MODPROBE_NOT_BUILT_IN ENOTSUP

#ifdef HAVE_LIBKMOD

#include <libkmod.h>

static int modprobe(void)
{
	struct kmod_ctx *kmod = kmod_new(NULL, NULL);
	struct kmod_list *found = NULL;
	int result = -MODPROBE_NOT_INSTALLED;

	if (!kmod)
		return -ENOMEM;
	kmod_set_log_priority(kmod, 0);
	if (kmod_module_new_from_lookup(kmod, "pmcount", &found) >= 0 && found) {
		struct kmod_module *module = kmod_module_get_module(found);

		result = kmod_module_probe_insert_module(module, 0, NULL, NULL, NULL, NULL);
		kmod_module_unref(module);
	}
	kmod_module_unref_list(found);
	kmod_unref(kmod);
	/* A positive result is the status of an "install" line in modprobe.d. */
	return result > 0 ? -ECANCELED : result;
}

#else

static int modprobe(void)
{
	return -MODPROBE_NOT_BUILT_IN;
}

#endif

static bool in_container(void)
{
	return !access("/.dockerenv", F_OK) || !access("/run/.containerenv", F_OK) ||
	       !access("/run/systemd/container", F_OK) || getenv("KUBERNETES_SERVICE_HOST");
}

static const char *running_kernel(void)
{
	static struct utsname system;

	uname(&system);
	return system.release;
}

/* The release of a kernel that matches @pattern, and for which the module is installed; or NULL. */
static const char *installed_for(const char *pattern)
{
	static glob_t found;
	char path[128];

	snprintf(path, sizeof(path), MODULES "%s/{*,*/*}/pmcount.ko*", pattern);
	if (glob(path, GLOB_BRACE, NULL, &found))
		return NULL;
	return strtok(found.gl_pathv[0] + strlen(MODULES), "/");
}

static __noreturn void die_not_installed(void)
{
	const char *release;

	if (installed_for(running_kernel()))
		die("the pmcount module is installed, but missing from the index: run 'sudo depmod'");
	release = installed_for("*");
	if (!release)
		die("the pmcount module is not installed: run 'sudo apt install pmcount-dkms', or 'make && sudo make install' in pmcount's source");
	die("the pmcount module was built for another kernel, %s: install the headers of %s and run 'sudo dkms autoinstall'",
	    release, running_kernel());
}

static __noreturn void die_unsigned(void)
{
	die("the kernel rejects the pmcount module's signature (Secure Boot): enrol DKMS's key with 'sudo mokutil --import /var/lib/dkms/mok.pub', and reboot");
}

static __noreturn void die_not_loaded(int error)
{
	if (in_container())
		die("the pmcount module is not loaded, and this is a container: run 'sudo modprobe pmcount' on the host, and start the container with '--device " PMCOUNT_DEVICE
		    "'");
	switch (error) {
	case MODPROBE_NOT_INSTALLED:
		die_not_installed();
	case MODPROBE_NOT_BUILT_IN:
		die("the pmcount module is not loaded, and this build of the tool cannot load it: run 'sudo modprobe pmcount'");
	case EKEYREJECTED:
	case ENOKEY:
	case EBADMSG:
	case ENOPKG:
		die_unsigned();
	case ENOEXEC:
	case EINVAL:
	case ENOENT:
		die("the pmcount module was built for another kernel than %s ('sudo dmesg' has details): rebuild it with 'sudo dkms remove pmcount/%s && sudo dkms install pmcount/%s'",
		    running_kernel(), pmcount_version(), pmcount_version());
	case EPERM:
	case EACCES:
		if (file_contains("/proc/sys/kernel/modules_disabled", "1"))
			die("the pmcount module is not loaded, and kernel.modules_disabled forbids it: run 'echo pmcount | sudo tee /etc/modules-load.d/pmcount.conf', and reboot");
		if (!geteuid() &&
		    (file_contains("/sys/kernel/security/lockdown", "[integrity]") ||
		     file_contains("/sys/kernel/security/lockdown", "[confidentiality]")))
			die_unsigned();
		die("the pmcount module is not loaded, and this user may not load it: run 'sudo modprobe pmcount'");
	}
	die("cannot load the pmcount module (%s): 'sudo modprobe -v pmcount' and 'sudo dmesg' say more",
	    strerror(error));
}

static __noreturn void die_no_permission(void)
{
	struct stat device;

	if (stat(PMCOUNT_DEVICE, &device) || !device.st_gid)
		die("no permission to open " PMCOUNT_DEVICE
		    ": run as root, or give it to the group 'pmcount' and join that: 'sudo groupadd -f pmcount && sudo udevadm trigger " PMCOUNT_DEVICE
		    " && sudo usermod -aG pmcount $USER', then log in again");
	die("no permission to open " PMCOUNT_DEVICE
	    ": run as root, or join its group with 'sudo usermod -aG pmcount $USER' and log in again");
}

struct pmcount_session *device_open(void)
{
	struct pmcount_session *session = pmcount_session_open();

	if (!session && errno == ENOENT) {
		int result = file_contains("/proc/misc", " pmcount\n") ? 0 : modprobe();

		if (result)
			die_not_loaded(-result);
		session = pmcount_session_open();
	}
	if (!session && errno == EACCES)
		die_no_permission();
	/* EPERM comes from a cgroup's list of devices. */
	if (!session && (errno == ENOENT || errno == EPERM))
		die("the pmcount module is loaded, but " PMCOUNT_DEVICE
		    " is missing or barred here: start a container with '--device " PMCOUNT_DEVICE
		    "'; elsewhere, mount devtmpfs on /dev");
	return must_have(session);
}
