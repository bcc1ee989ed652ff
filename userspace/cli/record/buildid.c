// SPDX-License-Identifier: GPL-2.0-only
/* Finding the build ids of the kernel and of mapped files. */
#include <gelf.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "buildid.h"
#include "perfdata/cursor.h"
#include "util/proc.h"

#define MAX_SEGMENTS 256
#define MAX_NOTES_SIZE 4096
/* Two files that share a slot are read again and again, so there are many more slots than files. */
#define NR_KNOWN_FILES 8191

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

/* What was last read from a file. Both of the recorder's threads ask for the same files. */
struct file_id {
	dev_t device;
	ino_t inode;
	struct timespec changed;
	struct build_id id;
};

static bool is_unchanged(const struct file_id *entry, const struct stat *file)
{
	return entry->device == file->st_dev && entry->inode == file->st_ino &&
	       entry->changed.tv_sec == file->st_ctim.tv_sec &&
	       entry->changed.tv_nsec == file->st_ctim.tv_nsec;
}

bool build_id_of_file(struct build_id *id, const char *path, const struct stat *file)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct file_id files[NR_KNOWN_FILES];
	struct file_id *slot = &files[file->st_ino % ARRAY_SIZE(files)], entry;

	pthread_mutex_lock(&lock);
	entry = *slot;
	pthread_mutex_unlock(&lock);
	if (!is_unchanged(&entry, file)) {
		int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

		if (fd < 0)
			return false;
		entry = (struct file_id){ file->st_dev, file->st_ino, file->st_ctim,
					  build_id_of_elf(fd) };
		close(fd);
		pthread_mutex_lock(&lock);
		*slot = entry;
		pthread_mutex_unlock(&lock);
	}
	*id = entry.id;
	return true;
}

bool build_id_is_of(const struct build_id *id, const struct perfdata_mmap2 *map)
{
	return id->size == map->build_id_size && !memcmp(id->bytes, map->build_id, id->size);
}

/* What was last found out about a mapped file. Most processes map the same few libraries. */
struct known_file {
	struct perfdata_mmap2 map; /* a mapping of it, with its device and inode */
	uint64_t round;		   /* in which it was last checked for changes */
	struct build_id id;
};

static bool is_same_file(const struct perfdata_mmap2 *a, const struct perfdata_mmap2 *b)
{
	return a->major == b->major && a->minor == b->minor && a->inode == b->inode &&
	       a->generation == b->generation;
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

/* The name may have passed to another file since it was mapped, so the inode must agree. */
static bool is_mapped_file(struct stat *file, const char *path, const struct perfdata_mmap2 *map)
{
	return !stat(path, file) && S_ISREG(file->st_mode) && file->st_ino == map->inode;
}

static bool refresh(struct known_file *entry, const struct perfdata_mmap2 *map, const char *name)
{
	char path[MAPPED_PATH_SIZE];
	struct stat file;

	/* Usually the file has the same name here as for the process, and that is quickest to try. */
	if (is_mapped_file(&file, name, map) && file.st_dev == makedev(map->major, map->minor) &&
	    build_id_of_file(&entry->id, name, &file))
		return true;
	for (int i = 0; mapped_file_path(path, i, map, name); i++) {
		if (is_mapped_file(&file, path, map) && build_id_of_file(&entry->id, path, &file))
			return true;
	}
	return false;
}

void build_id_find(struct perfdata_mmap2 *map, const char *name, uint64_t round)
{
	static struct known_file known[NR_KNOWN_FILES];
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
	if (build_id_is_of(&id, map))
		return fd;
	close(fd);
	errno = ENOENT;
	return -1;
}
