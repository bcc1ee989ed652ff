// SPDX-License-Identifier: GPL-2.0-only
/*
 * A static program without a C library: exactly 2,004 instructions, at 6 addresses.
 */
#if defined(__aarch64__)
#define START "mov x1, #1000\n1: subs x1, x1, #1\nb.ne 1b\nmov x0, #0\nmov x8, #93\nsvc #0"
#elif defined(__x86_64__)
#define START "mov $1000, %ecx\n1: dec %ecx\njnz 1b\nxor %edi, %edi\nmov $60, %eax\nsyscall"
#elif defined(__s390x__)
#define START "lghi %r3, 1000\n1: aghi %r3, -1\njne 1b\nlghi %r2, 0\nlghi %r1, 1\nsvc 0"
#else
#error "no program of known length for this architecture"
#endif

__asm__(".text\n.balign 4\n.globl _start\n_start:\n" START);
