// SPDX-License-Identifier: GPL-2.0-only
/* Counting a command's instructions by single-stepping all its threads and children. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "sequence.h"
#include "step.h"
#include "target/target.h"
#include "tracee.h"
#include "util/numbers.h"

#define TRACE_OPTIONS                                                                          \
	(PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | \
	 PTRACE_O_EXITKILL)

/* A pair that cannot be stepped over, and is tried this often in a row, will never succeed. */
#define MOST_RETRIES 100
#define MOST_STEPS_IN_A_RETRY 64
#define SECONDS_BETWEEN_LOG_LINES 5

struct thread {
	pid_t tid;	/* 0 once it has ended */
	uint64_t pc;	/* of the instruction that it was last resumed at; 0 before the first */
	uint64_t image; /* which exec its code is from */
	struct sequence sequence;
	uint64_t retry_pc;
	unsigned int retries, steps_since_try;
};

struct stepper {
	struct steps *steps;
	pid_t pid;
	uint64_t expected;
	uint64_t entry; /* until it is reached */
	uint64_t nr_images;
	bool at_first_exec;
	struct idmap addresses; /* to whether they hold an exclusive load */
	struct idmap tids;	/* to their index in @threads */
	struct thread *threads;
	unsigned int seconds;
};

static volatile sig_atomic_t second_passed;

static void on_alarm(int number)
{
	(void)number;
	second_passed = 1;
}

/* The alarm also interrupts a wait for a command that sleeps. */
static void set_alarm(time_t seconds)
{
	struct itimerval timer = { { seconds, 0 }, { seconds, 0 } };
	struct sigaction action = { .sa_handler = on_alarm };

	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
}

static void show_progress(struct stepper *stepper)
{
	char *text = xasprintf("stepped %s%s%s instructions",
			       format_count(stepper->steps->count).text,
			       stepper->expected ? " of about " : "",
			       stepper->expected ? format_count(stepper->expected).text : "");

	second_passed = 0;
	if (!progress("%s", text) && ++stepper->seconds % SECONDS_BETWEEN_LOG_LINES == 0)
		notice("%s", text);
	free(text);
}

static struct thread *find_thread(struct stepper *stepper, pid_t tid)
{
	ssize_t index = idmap_index(&stepper->tids, tid);

	if (index < 0 || !stepper->threads) {
		index = arrlen(stepper->threads);
		arrput(stepper->threads, (struct thread){ 0 });
		idmap_set(&stepper->tids, tid, index);
	}
	if (!stepper->threads[index].tid)
		stepper->threads[index] = (struct thread){ .tid = tid,
							   .image = stepper->nr_images };
	return &stepper->threads[index];
}

/* Note the address @pc, and return whether it holds an exclusive load. */
static bool visit(struct stepper *stepper, const struct thread *thread, uint64_t pc)
{
	/* Two programs can use one address, so the key's top 16 bits hold the exec number. */
	uint64_t key = pc ^ thread->image << 48;

	if (idmap_index(&stepper->addresses, key) < 0)
		idmap_set(&stepper->addresses, key, is_exclusive_load(thread->tid, pc));
	return idmap_value(&stepper->addresses, key);
}

static void count_steps(struct stepper *stepper, struct thread *thread, unsigned int count)
{
	stepper->steps->count += count;
	if (stepper->entry)
		stepper->steps->in_loader += count;
	if (thread->retries && (thread->steps_since_try += count) > MOST_STEPS_IN_A_RETRY)
		thread->retries = 0;
}

static void note_retry(struct stepper *stepper, struct thread *thread)
{
	thread->retries = thread->retry_pc == thread->pc ? thread->retries + 1 : 1;
	thread->retry_pc = thread->pc;
	thread->steps_since_try = 0;
	if (thread->retries < MOST_RETRIES)
		return;
	notice("single-stepping cannot get past the exclusive load/store pair at 0x%" PRIx64
	       ", because every step makes the store fail: the rest runs uncounted",
	       thread->pc);
	stepper->steps->partial = true;
}

static void resume(struct stepper *stepper, struct thread *thread, uint64_t pc, int signal)
{
	bool stepping_over = false;

	thread->pc = pc;
	if (pc == stepper->entry)
		stepper->entry = 0;
	/* A signal's handler would run inside the sequence, uncounted. */
	if (!stepper->steps->partial && pc && visit(stepper, thread, pc) && !signal) {
		stepping_over = sequence_prepare(&thread->sequence, thread->tid, pc);
		if (!stepping_over)
			note_retry(stepper, thread);
	}
	trace(stepping_over || stepper->steps->partial ? PTRACE_CONT : PTRACE_SINGLESTEP,
	      thread->tid, 0, signal);
}

/* Count the instructions of an atomic sequence, which a signal may have cut short. */
static void finish_sequence(struct stepper *stepper, struct thread *thread, uint64_t pc)
{
	uint64_t count = (pc - thread->pc) / EXCLUSIVE_INSTRUCTION_SIZE;

	for (size_t i = 0; i < thread->sequence.nr_exits; i++) {
		if (pc == thread->sequence.exits[i].address)
			count = thread->sequence.exits[i].instructions;
	}
	sequence_clear(&thread->sequence, thread->tid);
	if (count > EXCLUSIVE_MAX_LENGTH)
		return;
	for (uint64_t i = 1; i < count; i++)
		visit(stepper, thread, thread->pc + i * EXCLUSIVE_INSTRUCTION_SIZE);
	count_steps(stepper, thread, count);
}

enum trap {
	TRAP_IS_STEP,
	TRAP_IS_HANDLER,
	TRAP_IS_SIGNAL
};

/* A step over a system call is reported in another way than the rest. */
static enum trap classify_trap(pid_t tid)
{
	siginfo_t info = {};

	trace(PTRACE_GETSIGINFO, tid, 0, (uintptr_t)&info);
	switch (info.si_code) {
	case TRAP_TRACE:
	case TRAP_HWBKPT:
		return TRAP_IS_STEP;
	case TRAP_BRKPT:
		return X86 ? TRAP_IS_STEP : TRAP_IS_SIGNAL;
	case SIGTRAP: /* on entering a signal's handler, before its first instruction */
		return TRAP_IS_HANDLER;
	case SI_USER:
		return info.si_pid ? TRAP_IS_SIGNAL : TRAP_IS_STEP;
	}
	return TRAP_IS_SIGNAL;
}

/*
 * Whether a step that stays at its address has done something. Only x86 has
 * instructions that repeat; elsewhere the step was interrupted before it began.
 * The very first trap is the end of the tool's own execve().
 */
static bool may_repeat(const struct stepper *stepper)
{
	return X86 && !stepper->at_first_exec;
}

static void on_signal(struct stepper *stepper, struct thread *thread, int signal)
{
	enum trap trap = signal == SIGTRAP ? classify_trap(thread->tid) : TRAP_IS_SIGNAL;
	uint64_t pc = tracee_pc(thread->tid);

	if (thread->sequence.nr_exits) {
		finish_sequence(stepper, thread, pc);
	} else if (trap == TRAP_IS_STEP && (pc != thread->pc || may_repeat(stepper))) {
		stepper->steps->repeats += pc == thread->pc;
		count_steps(stepper, thread, 1);
	}
	stepper->at_first_exec = false;
	resume(stepper, thread, pc, trap == TRAP_IS_SIGNAL ? signal : 0);
}

static void on_exec(struct stepper *stepper, struct thread *thread)
{
	*thread = (struct thread){ .tid = thread->tid, .image = ++stepper->nr_images };
	if (stepper->nr_images == 1) {
		stepper->at_first_exec = true;
		stepper->entry = tracee_entry(thread->tid);
		resume(stepper, thread, tracee_pc(thread->tid), 0);
	} else {
		resume(stepper, thread, 0, 0);
	}
}

/* The child runs its parent's code, not that of the latest exec. */
static void on_clone(struct stepper *stepper, struct thread *parent)
{
	uint64_t image = parent->image;
	unsigned long child = 0;

	trace(PTRACE_GETEVENTMSG, parent->tid, 0, (uintptr_t)&child);
	trace(stepper->steps->partial ? PTRACE_CONT : PTRACE_SINGLESTEP, parent->tid, 0, 0);
	if (child)
		find_thread(stepper, (pid_t)child)->image = image;
}

static void on_stop(struct stepper *stepper, struct thread *thread, int status)
{
	int signal = WSTOPSIG(status);
	uint64_t pc;

	switch (status >> 16) {
	case 0:
		if (stepper->nr_images)
			on_signal(stepper, thread, signal);
		else
			trace(PTRACE_CONT, thread->tid, 0, signal);
		break;
	case PTRACE_EVENT_EXEC:
		on_exec(stepper, thread);
		break;
	case PTRACE_EVENT_STOP:
		pc = tracee_pc(thread->tid);
		if (thread->sequence.nr_exits)
			finish_sequence(stepper, thread, pc);
		if (signal == SIGTRAP)
			resume(stepper, thread, pc, 0);
		else
			trace(PTRACE_LISTEN, thread->tid, 0, 0);
		break;
	default:
		on_clone(stepper, thread);
	}
}

/* The system call that ends a thread is an instruction too, and no trap follows it. */
static void on_end(struct stepper *stepper, struct thread *thread, int status)
{
	if (WIFEXITED(status) && thread->pc && !stepper->steps->partial)
		count_steps(stepper, thread, 1);
	if (thread->tid == stepper->pid) {
		stepper->steps->status = child_status(status);
		stepper->pid = 0;
	}
	thread->tid = 0;
}

/* Returns false once no thread is left. */
static bool handle_event(struct stepper *stepper)
{
	int status, forward;
	pid_t tid = waitpid(-1, &status, __WALL);

	if (tid < 0 && errno != EINTR)
		return false;
	if (tid > 0 && WIFSTOPPED(status))
		on_stop(stepper, find_thread(stepper, tid), status);
	else if (tid > 0)
		on_end(stepper, find_thread(stepper, tid), status);
	if (second_passed)
		show_progress(stepper);
	if (!signals_stop_request())
		return true;
	stepper->steps->partial = true;
	forward = signals_to_forward();
	if (forward && stepper->pid)
		kill(stepper->pid, forward);
	return stepper->pid;
}

void step_command(char **command, uint64_t expected, struct steps *steps)
{
	struct stepper stepper = { .steps = steps, .expected = expected };
	struct child child;

	*steps = (struct steps){};
	signals_catch();
	child_fork(&child, command);
	stepper.pid = child.pid;
	if (trace(PTRACE_SEIZE, child.pid, 0, TRACE_OPTIONS))
		die("--step cannot work: " PTRACE_REFUSED);
	child_release(&child);
	set_alarm(1);
	while (handle_event(&stepper))
		;
	set_alarm(0);
	progress_clear();
	steps->distinct = stepper.addresses.count;
	idmap_free(&stepper.addresses);
	idmap_free(&stepper.tids);
	arrfree(stepper.threads);
}
