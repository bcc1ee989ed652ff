// SPDX-License-Identifier: GPL-2.0-only
/* Finding build ids, and the table of them that a closed recording has. */
#include <gelf.h>
#include <limits.h>
#include <search.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "sideband.h"
#include "util/proc.h"

#define MAX_SEGMENTS 256
#define MAX_NOTES_SIZE 4096
/* Mappings carry their own ids, so a file that the table has no room for loses little. */
#define MAX_TABLE_ENTRIES 8192

/* libelf reads notes only inside an ELF file, and sysfs has them bare. */
static struct build_id parse_notes(struct cursor notes)
{
	struct build_id id = { 0 };

	while (notes.left) {
		uint64_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		struct cursor name = cursor_slice(&notes, 1, roundup(name_size, 4));
		struct cursor value = cursor_slice(&notes, 1, roundup(size, 4));

		if (notes.overrun || type != NT_GNU_BUILD_ID || name_size != sizeof(ELF_NOTE_GNU) ||
		    memcmp(name.at, ELF_NOTE_GNU, name_size) != 0)
			continue;
		/* perf too compares only the start of a longer one. */
		id.size = MIN(size, sizeof(id.bytes));
		cursor_copy(&value, id.bytes, id.size);
		break;
	}
	return id;
}

struct build_id build_id_of_notes(const char *path)
{
	uint8_t notes[MAX_NOTES_SIZE];

	return parse_notes((struct cursor){ .at = notes,
					    .left = read_file(notes, sizeof(notes), "%s", path) });
}

struct build_id build_id_of_elf(int fd)
{
	struct build_id id = { 0 };
	GElf_Phdr segment;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	for (int i = 0; i < MAX_SEGMENTS && !id.size && gelf_getphdr(elf, i, &segment); i++) {
		const Elf_Data *notes;

		if (segment.p_type != PT_NOTE)
			continue;
		notes = elf_getdata_rawchunk(elf, segment.p_offset,
					     MIN(segment.p_filesz, MAX_NOTES_SIZE), ELF_T_NHDR);
		if (notes)
			id = parse_notes(
				(struct cursor){ .at = notes->d_buf, .left = notes->d_size });
	}
	elf_end(elf);
	return id;
}

void build_id_set(struct perfdata_mmap2 *map, const struct build_id *id)
{
	if (!id->size)
		return;
	map->header.misc |= PERFDATA_MISC_MMAP_BUILD_ID;
	map->build_id_size = id->size;
	memset(map->reserved, 0, sizeof(map->reserved));
	memcpy(map->build_id, id->bytes, sizeof(map->build_id));
}

/* What was last found out about a file. Most processes map the same few libraries. */
struct cache_entry {
	struct perfdata_mmap2 map; /* a mapping of it, with its device and inode */
	uint64_t round;		   /* in which it was last checked for changes */
	dev_t device;
	struct timespec changed;
	struct build_id id;
};

static bool is_same_file(const struct perfdata_mmap2 *a, const struct perfdata_mmap2 *b)
{
	return a->major == b->major && a->minor == b->minor && a->inode == b->inode &&
	       a->generation == b->generation;
}

static bool is_unchanged(const struct cache_entry *entry, const struct stat *file)
{
	return entry->device == file->st_dev && entry->map.inode == file->st_ino &&
	       entry->changed.tv_sec == file->st_ctim.tv_sec &&
	       entry->changed.tv_nsec == file->st_ctim.tv_nsec;
}

/* The name may have passed to another file since it was mapped, so the inode must agree. */
static bool try_path(struct cache_entry *entry, const struct perfdata_mmap2 *map, const char *path)
{
	struct stat file;
	int fd;

	if (stat(path, &file) || !S_ISREG(file.st_mode) || file.st_ino != map->inode)
		return false;
	if (is_unchanged(entry, &file))
		return true;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return false;
	entry->device = file.st_dev;
	entry->changed = file.st_ctim;
	entry->id = build_id_of_elf(fd);
	close(fd);
	return true;
}

static bool refresh(struct cache_entry *entry, const struct perfdata_mmap2 *map, const char *name)
{
	char path[PATH_MAX + 32];
	struct stat file;

	/* Usually the file has the same name here as for the process, and that is quickest to try. */
	if (!stat(name, &file) && file.st_dev == makedev(map->major, map->minor) &&
	    is_unchanged(entry, &file) && file.st_ino == map->inode)
		return true;
	snprintf(path, sizeof(path), "/proc/%u/root%s", map->pid, name);
	if (try_path(entry, map, path) || try_path(entry, map, name))
		return true;
	/* This reaches a deleted file too, but takes privilege. */
	snprintf(path, sizeof(path), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, map->pid,
		 map->start, map->start + map->length);
	return try_path(entry, map, path);
}

void build_id_find(struct perfdata_mmap2 *map, const char *name, uint64_t round)
{
	static struct cache_entry cache[509];
	struct cache_entry *entry = &cache[map->inode % ARRAY_SIZE(cache)];

	if (name[0] != '/' || !map->inode)
		return;
	if ((entry->round != round || !is_same_file(&entry->map, map)) &&
	    !refresh(entry, map, name))
		return;
	entry->map = *map;
	entry->round = round;
	build_id_set(map, &entry->id);
}

struct table_entry {
	const char *name;
	struct perfdata_build_id record;
	bool ambiguous; /* files of this name had different ids */
};

static int compare_entries(const void *a, const void *b)
{
	return strcmp(((const struct table_entry *)a)->name, ((const struct table_entry *)b)->name);
}

/* Whether the file that has @name here is the one that was mapped, as far as @map tells. */
static bool is_here(const struct perfdata_mmap2 *map, const char *name)
{
	struct build_id id;
	struct stat file;
	int fd;

	if (stat(name, &file))
		return errno != ENOENT;
	if (!S_ISREG(file.st_mode))
		return true;
	if (!(map->header.misc & PERFDATA_MISC_MMAP_BUILD_ID))
		return file.st_ino == map->inode;
	fd = open(name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return true;
	id = build_id_of_elf(fd);
	close(fd);
	return !memcmp(id.bytes, map->build_id, MIN(map->build_id_size, sizeof(id.bytes)));
}

/* "//anon" is no file, and the kernel marks one that has no name any more. */
bool build_id_hint(const struct perfdata_mmap2 *map)
{
	const char *name = (const char *)(map + 1);

	if (name[0] != '/' || name[1] == '/' || strstr(name, " (deleted)") || is_here(map, name))
		return false;
	notice("process %u has mapped a %s that is not the one here, as in a container: for its symbols, give perf --symfs with that process's root, or run 'perf buildid-cache --add' on the file",
	       map->pid, name);
	return true;
}

bool build_id_table_add(struct build_id_table *table, const struct perfdata_mmap2 *map)
{
	const struct table_entry **recent = &table->recent[map->build_id[0]];
	const char *name = (const char *)(map + 1);
	struct table_entry key, *entry, **found;

	if (!(map->header.misc & PERFDATA_MISC_MMAP_BUILD_ID))
		return true;
	if (*recent && !memcmp((*recent)->record.bytes, map->build_id, sizeof(map->build_id)) &&
	    !strcmp((*recent)->name, name))
		return false;
	if (map->pid == KERNEL_PID && !strncmp(name, KERNEL_DSO, strlen(KERNEL_DSO)))
		name = KERNEL_DSO;
	key = (struct table_entry){ .name = name };
	key.record = (struct perfdata_build_id){
		.header.misc = (map->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) |
			       PERFDATA_MISC_BUILD_ID_SIZE,
		.header.size = sizeof(key.record) + padded_size(name),
		.pid = -1, /* the host, not a guest */
		.size = map->build_id_size,
	};
	memcpy(key.record.bytes, map->build_id, sizeof(key.record.bytes));

	found = tfind(&key, &table->tree, compare_entries);
	if (found) {
		*recent = *found;
		(*found)->ambiguous |= memcmp(&(*found)->record, &key.record, sizeof(key.record)) !=
				       0;
	} else if (table->count < MAX_TABLE_ENTRIES) {
		entry = xcalloc(1, sizeof(*entry) + strlen(name) + 1);
		*entry = key;
		entry->name = memcpy(entry + 1, name, strlen(name) + 1);
		allocated(tsearch(entry, &table->tree, compare_entries));
		table->count++;
	}
	return !found;
}

static void add_entry(const void *node, VISIT visit, void *out)
{
	const struct table_entry *entry = *(struct table_entry *const *)node;

	if ((visit != postorder && visit != leaf) || entry->ambiguous)
		return;
	fwrite(&entry->record, sizeof(entry->record), 1, out);
	put_padded(out, entry->name);
}

struct buffer build_id_table_finish(struct build_id_table *table)
{
	struct buffer section;
	FILE *out = buffer_open(&section);

	twalk_r(table->tree, add_entry, out);
	buffer_close(out);
	tdestroy(table->tree, free);
	*table = (struct build_id_table){ 0 };
	return section;
}
