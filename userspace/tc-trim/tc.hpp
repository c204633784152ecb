// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What tc exports to its plug-ins. iproute2 installs no header for it.

#pragma once

#include <cstdio>

#include <linux/rtnetlink.h>
#include <linux/types.h>

namespace mrc::tc {

// tc looks one up by the name <qdisc>_qdisc_util.
struct QdiscUtil {
	QdiscUtil *next;
	const char *id;
	int (*parse_options)(QdiscUtil *, int argc, char **argv, nlmsghdr *, const char *device);
	int (*print_options)(QdiscUtil *, FILE *, rtattr *);
	int (*print_xstats)(QdiscUtil *, FILE *, rtattr *);
	void *class_operations[3];
};

enum Output { as_text = 1, as_json = 2, as_either = 4 };

// COLOR_NONE: the last of tc's colour attributes.
constexpr int no_colour = 6;

extern "C" {
int get_rate64(__u64 *rate, const char *text);
int get_size(unsigned *size, const char *text);
int get_time64(__s64 *nanoseconds, const char *text);
int parse_percent(double *fraction, const char *text);

int addattr_l(nlmsghdr *, int room, int type, const void *data, int size);
rtattr *addattr_nest(nlmsghdr *, int room, int type);
int addattr_nest_end(nlmsghdr *, rtattr *nest);
int parse_rtattr(rtattr **table, int max, rtattr *first, int size);

void tc_print_rate(Output, const char *key, const char *format, unsigned long long rate);
int print_color_size(Output, int colour, const char *key, const char *format, __u32 size);
int print_color_u64(Output, int colour, const char *key, const char *format, __u64 value);
int print_color_float(Output, int colour, const char *key, const char *format, double value);
int print_color_string(Output, int colour, const char *key, const char *format, const char *text);
char *sprint_time64(__s64 nanoseconds, char *buffer);
void open_json_array(Output, const char *key);
void close_json_array(Output, const char *text);
void print_nl();
}

} // namespace mrc::tc
