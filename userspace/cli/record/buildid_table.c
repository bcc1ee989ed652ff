// SPDX-License-Identifier: GPL-2.0-only
/*
 * The files that a recording's mappings name. Copying one into the build-id cache would disturb
 * what is measured, so that waits for the end, unless the file could not be found by then.
 */
#include <search.h>
#include <sys/stat.h>

#include "buildid_cache.h"
#include "buildid_table.h"
#include "synthesize.h"

/* Mappings carry their own ids, so a file that the table has no room for lacks only its copy. */
#define MAX_TABLE_ENTRIES 8192

struct table_entry {
	const char *name;
	struct perfdata_mmap2 map; /* with the id; the latest made in the run, or else the first */
	struct perfdata_mmap2 *older; /* those from before the run, unless @settled */
	bool mapped_in_run;
	bool settled; /* the cache has the file, or it is too late for that */
};

static int compare_entries(const void *a, const void *b)
{
	const struct table_entry *first = a, *second = b;

	return strcmp(first->name, second->name) ?:
		       memcmp(first->map.build_id, second->map.build_id, PERFDATA_BUILD_ID_MAX);
}

static bool has_id(const struct perfdata_mmap2 *map)
{
	return map->header.misc & PERFDATA_MISC_MMAP_BUILD_ID;
}

/* Whether the file that has @name here is the one that was mapped, as far as can be told. */
static bool is_here(const struct perfdata_mmap2 *map, const char *name)
{
	struct build_id id;
	struct stat file;

	if (stat(name, &file))
		return errno != ENOENT;
	if (!S_ISREG(file.st_mode))
		return true;
	if (!has_id(map))
		return file.st_ino == map->inode;
	return build_id_of_file(&id, name, &file) ? build_id_is_of(&id, map) : errno != ENOENT;
}

/*
 * Name the first file that perf will not find, which @was_here when it was mapped or else never.
 * "//anon" is no file, and the kernel marks one that has no name any more.
 */
static void hint(const struct perfdata_mmap2 *map, const char *name, bool was_here)
{
	static atomic_bool said;

	if (said || name[0] != '/' || name[1] == '/' || strstr(name, " (deleted)") ||
	    is_here(map, name) || atomic_exchange(&said, true))
		return;
	if (was_here)
		notice("%s was replaced or removed during the recording, so it lacks symbols",
		       name);
	else
		notice("process %u has mapped a %s that is not the one here, as in a container: for its symbols, give perf --symfs with that process's root%s",
		       map->pid, name,
		       has_id(map) ? ", or run 'perf buildid-cache --add' on the file" : "");
}

static struct table_entry *get_entry(struct build_id_table *table, const struct perfdata_mmap2 *map,
				     const char *name, bool *is_new)
{
	struct table_entry key = { .name = name, .map = *map }, *entry, **found;
	struct table_entry **recent = &table->recent[map->build_id[0]];

	if (*recent && !compare_entries(*recent, &key))
		return *recent;
	found = tfind(&key, &table->tree, compare_entries);
	if (found)
		return *recent = *found;
	if (table->count == MAX_TABLE_ENTRIES)
		return NULL;
	entry = xcalloc(1, sizeof(*entry) + strlen(name) + 1);
	*entry = key;
	entry->name = memcpy(entry + 1, name, strlen(name) + 1);
	allocated(tsearch(entry, &table->tree, compare_entries));
	table->count++;
	*is_new = true;
	return entry;
}

/*
 * A file that is deleted, or in another root, can be reached only while its process lives.
 * Returns whether nothing is left to do at the end.
 */
static bool settle_at_once(const struct perfdata_mmap2 *map, const char *name)
{
	if (is_here(map, name))
		return !build_id_cache_is_open();
	if (!build_id_cache_add(map, name))
		hint(map, name, false);
	return true;
}

static void add_mapping(struct build_id_table *table, const struct perfdata_mmap2 *map)
{
	const struct perfdata_sample_id *end = (const void *)((const char *)map + map->header.size);
	bool in_run = end[-1].time, is_new = false;
	const char *name = (const char *)(map + 1);
	struct table_entry *entry;

	if (!has_id(map)) {
		if (!(map->header.misc & PERF_RECORD_MISC_MMAP_DATA))
			hint(map, name, false);
		return;
	}
	if (map->pid == KERNEL_PID && !strncmp(name, KERNEL_DSO, strlen(KERNEL_DSO)))
		name = KERNEL_DSO;
	entry = get_entry(table, map, name, &is_new);
	if (!entry || entry->settled)
		return;
	/* The kernel's symbols include its modules'. */
	if (is_new)
		entry->settled = (map->pid == KERNEL_PID && strcmp(name, KERNEL_DSO) != 0) ||
				 build_id_cache_has(map);
	if (!entry->settled && map->pid != KERNEL_PID &&
	    (in_run ? !entry->mapped_in_run : is_new && !table->on_cpus))
		entry->settled = settle_at_once(map, name);
	if (in_run || map->pid == KERNEL_PID) {
		entry->map = *map;
		entry->mapped_in_run = true;
	} else if (!entry->settled) {
		arrput(entry->older, *map);
	}
}

void build_id_table_update(struct build_id_table *table, const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		build_id_table_note_sample(table, ((const struct perfdata_sample *)record)->pid);
	else if (record->type == PERF_RECORD_MMAP2)
		add_mapping(table, (const void *)record);
	else if (record->type == PERF_RECORD_FORK) /* The child runs in its parent's files. */
		build_id_table_note_sample(table, ((const struct perfdata_task *)record)->ppid);
}

void build_id_table_init(struct build_id_table *table, bool on_cpus)
{
	*table = (struct build_id_table){ .sampled = xcalloc(PID_LIMIT / 8, 1),
					  .on_cpus = on_cpus };
}

static void put_entry(FILE *out, const struct table_entry *entry)
{
	struct perfdata_build_id record = {
		.header.misc = (entry->map.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) |
			       PERFDATA_MISC_BUILD_ID_SIZE,
		.header.size = sizeof(record) + padded_size(entry->name),
		.pid = -1, /* the host, not a guest */
		.size = entry->map.build_id_size,
	};

	memcpy(record.bytes, entry->map.build_id, sizeof(record.bytes));
	fwrite(&record, sizeof(record), 1, out);
	put_padded(out, entry->name);
}

/* The section gives a name one id, so a name that several files had is left to the mappings. */
struct buffer build_id_table_section(const struct build_id_table *table)
{
	struct table_entry **entries = tree_items(table->tree);
	size_t count = arrlenu(entries);
	struct buffer section;
	FILE *out = buffer_open(&section);

	for (size_t i = 0; i < count; i++) {
		if ((!i || strcmp(entries[i - 1]->name, entries[i]->name) != 0) &&
		    (i + 1 == count || strcmp(entries[i + 1]->name, entries[i]->name) != 0))
			put_entry(out, entries[i]);
	}
	buffer_close(out);
	arrfree(entries);
	return section;
}

static void settle(const struct build_id_table *table, const struct table_entry *entry)
{
	const struct perfdata_mmap2 *wanted = entry->mapped_in_run ? &entry->map : NULL;

	if (wanted && build_id_cache_add(wanted, entry->name))
		return;
	array_for_each(map, entry->older) {
		if (!(table->sampled[map->pid % PID_LIMIT / 8] >> map->pid % 8 & 1))
			continue;
		wanted = map;
		if (build_id_cache_add(map, entry->name))
			return;
	}
	if (wanted)
		hint(wanted, entry->name, entry->mapped_in_run || !table->on_cpus);
}

void build_id_table_finish(struct build_id_table *table)
{
	struct table_entry **entries = tree_items(table->tree);

	array_for_each(entry, entries) {
		if (!(*entry)->settled)
			settle(table, *entry);
		arrfree((*entry)->older);
	}
	arrfree(entries);
	tdestroy(table->tree, free);
	free(table->sampled);
}
