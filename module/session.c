// SPDX-License-Identifier: GPL-2.0-only
/* A session's configuration and rings. Process context. */
#include <linux/nospec.h>
#include <linux/percpu.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>
#include <linux/time_namespace.h>

#include "session.h"

static void free_cpus(struct pmcount_session *session)
{
	unsigned int i;

	if (!session->cpus)
		return;
	for_each_possible_cpu(i) {
		pmcount_event_release(&per_cpu_ptr(session->cpus, i)->sideband);
		pmcount_ring_free(&per_cpu_ptr(session->cpus, i)->ring);
	}
	free_percpu(session->cpus);
	session->cpus = NULL;
	pmcount_uncharge(&session->charge, PMCOUNT_RING_PAGES,
			 session->charge.held[PMCOUNT_RING_PAGES]);
}

/* Its groups have gone. */
void pmcount_session_free(struct pmcount_session *session)
{
	free_cpus(session);
	kvfree(session->off_cpu.left_at);
	pmcount_charge_exit(&session->charge);
	if (session->ns)
		put_pid_ns(session->ns);
	mutex_destroy(&session->lock);
	kfree(session);
}

struct pmcount_session *pmcount_session_create(struct file *file, void (*reclaim)(void))
{
	struct pmcount_session *session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	int err;

	if (!session)
		return ERR_PTR(-ENOMEM);
	err = pmcount_charge_init(&session->charge, reclaim);
	if (err) {
		kfree(session);
		return ERR_PTR(err);
	}
	session->paused = true;
	session->file = file;
	session->off_cpu.member = -1;
	raw_spin_lock_init(&session->off_cpu.lock);
	mutex_init(&session->lock);
	INIT_LIST_HEAD(&session->groups);
	init_waitqueue_head(&session->wait);
	return session;
}

int pmcount_session_add_ring(struct pmcount_session *session, unsigned int i)
{
	const struct pmcount_config *config = &session->config;
	unsigned long pages = pmcount_ring_pages(config->ring_size);
	struct pmcount_session_cpu *cpu = per_cpu_ptr(session->cpus, i);
	int err;

	lockdep_assert_held(&session->lock);
	if (pmcount_ring_exists(&cpu->ring))
		return 0;
	err = pmcount_charge(&session->charge, PMCOUNT_RING_PAGES, pages);
	if (err)
		return err;
	err = pmcount_ring_alloc(&cpu->ring, config->ring_size, config->watermark);
	if (err)
		pmcount_uncharge(&session->charge, PMCOUNT_RING_PAGES, pages);
	return err;
}

/* Takes no lock, since mmap() and poll() call it. */
struct pmcount_ring *pmcount_session_ring(struct pmcount_session *session, unsigned long cpu)
{
	struct pmcount_ring *ring;

	if (!pmcount_session_configured(session) || !session->cpus || cpu >= nr_cpu_ids)
		return NULL;
	cpu = array_index_nospec(cpu, nr_cpu_ids);
	if (!cpu_possible(cpu))
		return NULL;
	ring = &per_cpu_ptr(session->cpus, cpu)->ring;
	return pmcount_ring_exists(ring) ? ring : NULL;
}

static int alloc_cpus(struct pmcount_session *session)
{
	unsigned int i;
	int err;

	session->cpus = alloc_percpu_gfp(struct pmcount_session_cpu, GFP_KERNEL_ACCOUNT);
	if (!session->cpus)
		return -ENOMEM;
	for_each_possible_cpu(i) {
		struct pmcount_session_cpu *cpu = per_cpu_ptr(session->cpus, i);

		cpu->session = session;
		pmcount_ring_init(&cpu->ring, i, &session->wait);
	}
	if (pmcount_session_on_cpus(session))
		return 0;
	for_each_present_cpu(i) {
		err = pmcount_session_add_ring(session, i);
		if (err)
			return err;
	}
	return 0;
}

static bool valid_config(const struct pmcount_config *config)
{
	if ((config->flags & ~(u64)PMCOUNT_CONFIG_ALL) ||
	    (config->fields & ~(u64)PMCOUNT_FIELD_ALL))
		return false;
	if ((config->flags & PMCOUNT_CONFIG_CPUS) &&
	    (config->flags &
	     ~(u64)(PMCOUNT_CONFIG_CPUS | PMCOUNT_CONFIG_MAX_STACK | PMCOUNT_CONFIG_INDEPENDENT)))
		return false;
	if (!config->nr_members || config->nr_members > PMCOUNT_MAX_MEMBERS)
		return false;
	if (config->throttle > PMCOUNT_THROTTLE_FREEZE || config->clock > PMCOUNT_CLOCK_MONOTONIC)
		return false;
	if (config->max_rate > PMCOUNT_MAX_RATE || config->frequency > PMCOUNT_MAX_RATE)
		return false;
	if (config->throttle == PMCOUNT_THROTTLE_FREEZE &&
	    (config->frequency || (config->flags & PMCOUNT_CONFIG_INDEPENDENT)))
		return false;
	if (config->ring_size &&
	    (!is_power_of_2(config->ring_size) || config->ring_size < PAGE_SIZE ||
	     config->ring_size > PMCOUNT_MAX_RING_SIZE))
		return false;
	if (config->watermark > config->ring_size / 2)
		return false;
	return !memchr_inv(config->reserved, 0, sizeof(config->reserved));
}

/* What the caller's time namespace adds to CLOCK_MONOTONIC and CLOCK_MONOTONIC_RAW. */
static s64 clock_offset(void)
{
	struct timespec64 offset = {};

	timens_add_monotonic(&offset);
	return timespec64_to_ns(&offset);
}

int pmcount_session_configure(struct pmcount_session *session, struct pmcount_config *config)
{
	int err = 0;

	lockdep_assert_held(&session->lock);
	if (session->configured)
		return -EBUSY;
	if (!valid_config(config))
		return -EINVAL;

	config->watermark = config->watermark ?: config->ring_size / 2;
	config->clock_offset = clock_offset();
	pmcount_ring_layout(config);
	session->config = *config;

	if (config->ring_size)
		err = alloc_cpus(session);
	if (err) {
		free_cpus(session);
		memset(&session->config, 0, sizeof(session->config));
		return err;
	}
	session->ns = get_pid_ns(task_active_pid_ns(current));
	/* Pairs with the acquire in pmcount_session_configured(). */
	smp_store_release(&session->configured, true);
	return 0;
}
