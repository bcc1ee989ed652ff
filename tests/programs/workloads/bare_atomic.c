// SPDX-License-Identifier: GPL-2.0-only
/*
 * A static program of 10 exclusive load/store pairs, for arm64: exactly 68
 * instructions, unless a store fails. With an argument it runs one pair that
 * has two ways out, which a debugger cannot leap over, and exits with 7.
 */
#ifdef __aarch64__
__asm__(".text\n.balign 4\n.globl _start\n_start:\n"
	"	ldr x0, [sp]\n"
	"	cmp x0, #1\n"
	"	b.ne 2f\n"
	"	mov x1, #10\n"
	"	mov x0, #0\n"
	"1:	ldaxr x2, [sp]\n"
	"	cbz x2, 3f\n"
	"	stlxr w3, x2, [sp]\n"
	"	cbnz w3, 1b\n"
	"	subs x1, x1, #1\n"
	"	b.ne 1b\n"
	"	b 4f\n"
	"2:	ldaxr x2, [sp]\n"
	"	cbz x2, 3f\n"
	"	tbnz x2, #40, 3f\n"
	"	stlxr w3, x2, [sp]\n"
	"	cbnz w3, 2b\n"
	"3:	mov x0, #7\n"
	"4:	mov x8, #93\n"
	"	svc #0\n");
#else
#include "bare.c" /* NOLINT(bugprone-suspicious-include) */
#endif
