// SPDX-License-Identifier: GPL-2.0-only
/* A caller in C++. The enum pmcount_event_kind shares its name with a function. */
#include <cstdio>
#include <memory>

#include <pmcount_uapi.h>
#include <pmcount.h>

int main()
{
	std::unique_ptr<pmcount_events, void (*)(pmcount_events *)> events(pmcount_events_new(),
									   pmcount_events_free);

	if (!events || pmcount_events_parse(events.get(), "task-clock") < 0)
		return 1;

	const pmcount_event *event = pmcount_events_get(events.get(), 0);
	pmcount_event_kind_t kind = pmcount_event_kind(event);
	enum pmcount_event_kind software = PMCOUNT_EVENT_SOFTWARE;

	std::printf("%s is a %s event\n", pmcount_event_name(event),
		    kind == software ? "software" : "hardware");
	return 0;
}
