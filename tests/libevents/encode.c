/* Prints the fields of each event's perf_event_attr, to be compared with other tools'. */
#include "libevents/event.h"

#include <stdio.h>
#include <string.h>

int main(void)
{
	char text[1024];
	while (fgets(text, sizeof text, stdin)) {
		TallyError error;
		TallyEvent *event = tally_event_parse(text, NULL, &error);
		TallyEvent *again =
			event ? tally_event_parse(tally_event_info(event)->name, NULL, &error)
			      : NULL;
		if (again && tally_event_equal(event, again)) {
			struct perf_event_attr attr;
			tally_event_attr(event, 0, &attr, sizeof attr);
			printf("type=%u config=%llu config1=%llu config2=%llu bp_type=%u "
			       "exclude_user=%d exclude_kernel=%d exclude_hv=%d precise_ip=%d "
			       "pinned=%d\n",
			       attr.type, attr.config, attr.config1, attr.config2, attr.bp_type,
			       attr.exclude_user, attr.exclude_kernel, attr.exclude_hv,
			       attr.precise_ip, attr.pinned);
		} else {
			printf("error: %s\n",
			       again ? "its name is another event's" : strtok(error.message, "\n"));
		}
		tally_event_free(again);
		tally_event_free(event);
	}
	return 0;
}
