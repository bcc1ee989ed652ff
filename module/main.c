// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "device.h"
#include "hotplug.h"
#include "release.h"
#include "sched.h"

struct workqueue_struct *pmcount_queue;

static int __init pmcount_init(void)
{
	int err;

	BUILD_BUG_ON_MSG(!IS_ENABLED(CONFIG_64BIT), "pmcount needs a 64-bit kernel");
	BUILD_BUG_ON_MSG(!IS_ENABLED(CONFIG_TRACEPOINTS), "pmcount needs CONFIG_TRACEPOINTS");
	/* Records have 16 bits for a CPU. */
	if (nr_cpu_ids > U16_MAX)
		return -EOPNOTSUPP;

	pmcount_queue = alloc_workqueue("pmcount", WQ_UNBOUND, 0);
	if (!pmcount_queue)
		return -ENOMEM;
	err = pmcount_events_init();
	if (err)
		goto err_queue;
	pmcount_sched_init();
	err = pmcount_hotplug_init();
	if (err)
		goto err_events;
	err = pmcount_device_register();
	if (err)
		goto err_hotplug;
	return 0;

err_hotplug:
	pmcount_hotplug_exit();
err_events:
	pmcount_sched_exit();
	pmcount_events_exit();
err_queue:
	destroy_workqueue(pmcount_queue);
	return err;
}

static void __exit pmcount_exit(void)
{
	pmcount_device_unregister();
	pmcount_release_exit();
	pmcount_hotplug_exit();
	pmcount_sched_exit();
	pmcount_accounts_exit();
	pmcount_events_exit();
	destroy_workqueue(pmcount_queue);
}

module_init(pmcount_init);
module_exit(pmcount_exit);

MODULE_DESCRIPTION("Counts and samples groups of PMU counters, throttled as one");
MODULE_LICENSE("GPL");
MODULE_VERSION(PMCOUNT_VERSION);
