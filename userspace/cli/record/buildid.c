// SPDX-License-Identifier: GPL-2.0-only
/* Finding the build ids of the kernel and of mapped files. */
#include <gelf.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "buildid.h"
#include "perfdata/cursor.h"
#include "util/proc.h"

#define MAX_SEGMENTS 256
#define MAX_NOTES_SIZE 4096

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
struct known_file {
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

static bool is_unchanged(const struct known_file *entry, const struct stat *file)
{
	return entry->device == file->st_dev && entry->map.inode == file->st_ino &&
	       entry->changed.tv_sec == file->st_ctim.tv_sec &&
	       entry->changed.tv_nsec == file->st_ctim.tv_nsec;
}

/* The name may have passed to another file since it was mapped, so the inode must agree. */
static bool try_path(struct known_file *entry, const struct perfdata_mmap2 *map, const char *path)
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

bool mapped_file_path(char path[MAPPED_PATH_SIZE], int attempt, const struct perfdata_mmap2 *map,
		      const char *name)
{
	switch (attempt) {
	case 0:
		return snprintf(path, MAPPED_PATH_SIZE, "/proc/%u/root%s", map->tid, name);
	case 1:
		return snprintf(path, MAPPED_PATH_SIZE, "%s", name);
	case 2: /* This reaches the program even if it has been deleted. */
		return snprintf(path, MAPPED_PATH_SIZE, "/proc/%u/exe", map->tid);
	case 3: /* This reaches any deleted file, but takes privilege. */
		return snprintf(path, MAPPED_PATH_SIZE, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
				map->tid, map->start, map->start + map->length);
	}
	return false;
}

static bool refresh(struct known_file *entry, const struct perfdata_mmap2 *map, const char *name)
{
	char path[MAPPED_PATH_SIZE];
	struct stat file;

	/* Usually the file has the same name here as for the process, and that is quickest to try. */
	if (!stat(name, &file) && file.st_dev == makedev(map->major, map->minor) &&
	    is_unchanged(entry, &file) && file.st_ino == map->inode)
		return true;
	for (int i = 0; mapped_file_path(path, i, map, name); i++) {
		if (try_path(entry, map, path))
			return true;
	}
	return false;
}

void build_id_find(struct perfdata_mmap2 *map, const char *name, uint64_t round)
{
	static struct known_file known[509];
	struct known_file *entry = &known[map->inode % ARRAY_SIZE(known)];

	if (name[0] != '/' || !map->inode)
		return;
	if ((entry->round != round || !is_same_file(&entry->map, map)) &&
	    !refresh(entry, map, name))
		return;
	entry->map = *map;
	entry->round = round;
	build_id_set(map, &entry->id);
}

int build_id_open(const struct perfdata_mmap2 *map, const char *path)
{
	struct build_id id;
	struct stat file;
	int fd;

	if (stat(path, &file) || !S_ISREG(file.st_mode))
		return -1;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	id = build_id_of_elf(fd);
	if (id.size == map->build_id_size && !memcmp(id.bytes, map->build_id, id.size))
		return fd;
	close(fd);
	errno = ENOENT;
	return -1;
}
