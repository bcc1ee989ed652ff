// SPDX-License-Identifier: GPL-2.0-only
/* A report as a picture: marks, a panel for each series, throttling, losses and the time axis. */
#include "svg.h"
#include "util/numbers.h"

/* In pixels. */
#define WIDTH 900
#define MARGIN 16
#define LEFT 76.0
#define PLOT_WIDTH 796.0
#define HEAD_HEIGHT 62
#define LINE_HEIGHT 16
#define PANEL_TITLE 26
#define PANEL_HEIGHT 70
#define STRIP_HEIGHT 10
#define STRIP_PITCH 18
#define AXIS_HEIGHT 36
#define CHARACTER_WIDTH 7
#define LEAST_MARK_GAP 3

#define LABEL_ROWS 3
#define LABEL_LENGTH 28
#define WARNING_LENGTH 124
#define MAX_POINTS 400
#define SAMPLES_PER_POINT 2
/* Of each event. An estimate needs more samples than a sum of deltas does. */
#define WEIGHTS_PER_POINT 25

#define THROTTLED_COLOUR "#e69f00"
#define LOST_COLOUR "#d1242f"

struct picture {
	const struct analysis *analysis;
	FILE *out;
	struct slice *points; /* what is plotted */
	int y;		      /* how far down the drawing has come */
};

/* A column's rate, or else a ratio. */
struct series {
	size_t column;
	const struct ratio *ratio;
};

/* Write printable @text as XML, cut to @limit characters, and then @markup as it is. */
static void put_text(const struct picture *picture, const char *text, size_t limit,
		     const char *markup)
{
	for (size_t count = 0; *text; text++) {
		if ((*text & 0xc0) != 0x80 && count++ == limit) {
			fprintf(picture->out, "&#8230;");
			break;
		}
		if (strchr("<>&\"'", *text))
			fprintf(picture->out, "&#%d;", *text);
		else
			putc(*text, picture->out);
	}
	fputs(markup, picture->out);
}

static double x_of(const struct picture *picture, uint64_t time)
{
	return LEFT + PLOT_WIDTH * (double)time / (double)MAX(picture->analysis->length, 1);
}

/* The least of @steps, times a power of ten, that reaches @value. The last step is 10. */
static double round_up(double value, const double *steps)
{
	double decade = pow(10, floor(log10(value)));

	while (*steps < 10 && *steps * decade < value)
		steps++;
	return *steps * decade;
}

static double value_at(const struct picture *picture, struct series series,
		       const struct slice *point)
{
	double per_ns;

	if (series.ratio)
		return ratio_of(series.ratio, point->tally.counts);
	per_ns = (double)point->tally.counts[series.column] / (double)(point->end - point->begin);
	return picture->analysis->columns.items[series.column].is_clock ? per_ns : per_ns * 1e9;
}

static void draw_level(const struct picture *picture, int y, double value)
{
	static const char *const prefixes[] = { "", " k", " M", " G", " T" };
	size_t prefix = 0;

	for (; value >= 1000 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
		value /= 1000;
	fprintf(picture->out, "<path class=\"grid\" d=\"M%g %d.5h%g\"/>", LEFT, y, PLOT_WIDTH);
	fprintf(picture->out, "<text class=\"dim end\" x=\"%g\" y=\"%d\">%.3g%s</text>\n", LEFT - 8,
		y + 4, value, prefixes[prefix]);
}

/* Steps, broken where a ratio has no value. A rate is filled down to zero. */
static void draw_curve(const struct picture *picture, struct series series, double top,
		       const char *colour)
{
	int bottom = picture->y + PANEL_HEIGHT;
	bool drawing = !series.ratio;

	fprintf(picture->out, "<path class=\"curve\" stroke=\"%s\" fill=\"%s\" d=\"M%g %d", colour,
		series.ratio ? "none" : colour, LEFT, bottom);
	array_for_each(point, picture->points) {
		double y = bottom - PANEL_HEIGHT * value_at(picture, series, point) / top;

		if (!isnan(y) && drawing)
			fprintf(picture->out, "V%.1f", y);
		else if (!isnan(y))
			fprintf(picture->out, "M%.1f %.1f", x_of(picture, point->begin), y);
		drawing = !isnan(y);
		if (drawing)
			fprintf(picture->out, "H%.1f", x_of(picture, point->end));
	}
	if (!series.ratio)
		fprintf(picture->out, "V%d", bottom);
	fprintf(picture->out, "\"/>\n");
}

static void draw_panel(struct picture *picture, struct series series, size_t number)
{
	static const char *const colours[] = { "#0969da", "#1a7f37", "#8250df", "#0b7f86",
					       "#bf3989" };
	static const double steps[] = { 1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10 };
	const struct column *column = &picture->analysis->columns.items[series.column];
	const char *colour = colours[number % ARRAY_SIZE(colours)];
	double top = 0;

	array_for_each(point, picture->points)
		top = fmax(top, value_at(picture, series, point));
	top = top > 0 ? round_up(top * 1.02, steps) : 1;
	picture->y += PANEL_TITLE;
	fprintf(picture->out, "<text class=\"halo\" x=\"%g\" y=\"%d\">", LEFT + 8, picture->y - 7);
	fprintf(picture->out, "<tspan font-weight=\"bold\" fill=\"%s\">", colour);
	put_text(picture, series.ratio ? series.ratio->name : column->name, 80, "</tspan>");
	fprintf(picture->out, "<tspan class=\"dim\" dx=\"5\">%s</tspan></text>\n",
		series.ratio	 ? "" :
		column->is_clock ? "in CPUs" :
				   "per second");
	for (int level = 0; level <= 2; level++)
		draw_level(picture, picture->y + PANEL_HEIGHT * level / 2, top * (2 - level) / 2);
	draw_curve(picture, series, top, colour);
	picture->y += PANEL_HEIGHT;
}

/* How strongly a point is coloured, in eighths. Any loss at all shows. */
static int shade(const struct slice *point, bool lost)
{
	double share = (double)point->tally.throttled / (double)(point->end - point->begin);

	if (lost)
		return point->tally.lost ? 8 : 0;
	return (int)lround(fmin(share, 1) * 8);
}

static void draw_spans(const struct picture *picture, bool lost, int height, double opacity)
{
	const struct slice *points = picture->points;

	for (size_t i = 0, next; i < arrlenu(picture->points); i = next) {
		double x = x_of(picture, points[i].begin);
		int level = shade(&points[i], lost);

		for (next = i + 1;
		     next < arrlenu(picture->points) && shade(&points[next], lost) == level;)
			next++;
		if (level)
			fprintf(picture->out,
				"<rect class=\"%s\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" opacity=\"%.2f\"/>\n",
				lost ? "lost" : "throttled", x, picture->y,
				x_of(picture, points[next - 1].end) - x, height,
				opacity * level / 8);
	}
}

static void draw_strip(struct picture *picture, bool lost)
{
	picture->y += STRIP_PITCH - STRIP_HEIGHT;
	fprintf(picture->out, "<text class=\"dim end\" x=\"%g\" y=\"%d\">%s</text>", LEFT - 8,
		picture->y + STRIP_HEIGHT - 1, lost ? "lost" : "throttled");
	fprintf(picture->out,
		"<rect x=\"%g\" y=\"%d\" width=\"%g\" height=\"%d\" fill=\"#eff2f5\"/>\n", LEFT,
		picture->y, PLOT_WIDTH, STRIP_HEIGHT);
	draw_spans(picture, lost, STRIP_HEIGHT, 1);
	picture->y += STRIP_HEIGHT;
}

static void draw_axis(struct picture *picture)
{
	static const double steps[] = { 1, 2, 5, 10 };
	double length = (double)MAX(picture->analysis->length, 1000);
	double step = round_up(length / 10, steps), unit = length < 2e9 ? 1e6 : 1e9;

	for (int i = 0; i * step <= length; i++) {
		double x = LEFT + PLOT_WIDTH * i * step / length;

		fprintf(picture->out, "<path class=\"tick\" d=\"M%.1f %dv5\"/>", x, picture->y + 3);
		fprintf(picture->out,
			"<text class=\"dim\" text-anchor=\"middle\" x=\"%.1f\" y=\"%d\">%g %s</text>\n",
			x, picture->y + 22, i * step / unit, unit < 1e9 ? "ms" : "s");
	}
	picture->y += AXIS_HEIGHT;
}

/* The first row in which a label from @left fits, given how far each is @taken; or LABEL_ROWS. */
static int claim_row(double taken[LABEL_ROWS], double left, double width)
{
	for (int row = 0; row < LABEL_ROWS; row++) {
		if (taken[row] <= left) {
			taken[row] = left + width;
			return row;
		}
	}
	return LABEL_ROWS;
}

/*
 * Lay the labels out in rows above picture->y, and return how many rows they take.
 * With a @height, also draw them, and their lines that far down. A label that finds
 * no room is left to its line's tooltip.
 */
static int draw_marks(const struct picture *picture, int height)
{
	double taken[LABEL_ROWS] = { 0 }, last = -LEAST_MARK_GAP;
	int rows = 0;

	array_for_each(phase, picture->analysis->phases.slices) {
		const char *label = phase->label ?: "";
		double x = x_of(picture, phase->begin);
		double width = (double)MIN(strlen(label), LABEL_LENGTH + 1) * CHARACTER_WIDTH + 8;
		bool flipped = x + width > WIDTH;
		int row, rise;

		if (!phase->label)
			continue;
		row = claim_row(taken, flipped ? x - width : x, width);
		if (row == LABEL_ROWS && x - last < LEAST_MARK_GAP)
			continue;
		last = x;
		rise = row < LABEL_ROWS ? (row + 1) * LINE_HEIGHT : 0;
		rows = MAX(rows, rise / LINE_HEIGHT);
		if (!height)
			continue;
		fprintf(picture->out, "<path class=\"mark\" d=\"M%.1f %dv%d\"><title>", x,
			picture->y - rise, height + rise);
		put_text(picture, label, SIZE_MAX, "</title></path>\n");
		if (!rise)
			continue;
		fprintf(picture->out, "<text class=\"halo%s\" x=\"%.1f\" y=\"%d\">",
			flipped ? " end" : "", x + (flipped ? -4 : 4), picture->y - rise + 11);
		put_text(picture, label, LABEL_LENGTH, "</text>\n");
	}
	return rows;
}

static void draw_head(struct picture *picture, int height)
{
	const struct analysis *analysis = picture->analysis;
	const struct tally *total = &analysis->total;

	fprintf(picture->out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" font-family=\"system-ui,Helvetica,Arial,sans-serif\" font-size=\"12\" fill=\"#1f2328\">\n",
		WIDTH, height, WIDTH, height);
	fprintf(picture->out,
		"<style>.dim{fill:#59636e}.end{text-anchor:end}\n"
		".halo{stroke:#fff;stroke-width:3;stroke-linejoin:round;paint-order:stroke}\n"
		".grid{stroke:#1f2328;stroke-opacity:.12}.tick{stroke:#59636e}\n"
		".curve{fill-opacity:.16;stroke-width:1.5;stroke-linejoin:round}\n"
		".mark{stroke:#59636e;stroke-dasharray:3 3}\n"
		".throttled{fill:" THROTTLED_COLOUR "}.lost{fill:" LOST_COLOUR "}</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n");
	fprintf(picture->out, "<text x=\"%d\" y=\"26\" font-size=\"15\" font-weight=\"bold\">",
		MARGIN);
	put_text(picture, analysis->name, 80, "</text>\n");
	fprintf(picture->out, "<text class=\"dim\" x=\"%d\" y=\"45\">%s, %s samples, %s lost, ",
		MARGIN, format_time(analysis->length).text, format_count(total->samples).text,
		format_count(total->lost).text);
	if (analysis->throttles)
		fprintf(picture->out, "throttled for %s</text>\n",
			format_time(total->throttled).text);
	else
		fprintf(picture->out, "never throttled</text>\n");
}

/* Returns their height. They are drawn only if @drawn. */
static int draw_warnings(const struct picture *picture, bool drawn)
{
	int height = 0;

	array_for_each(warning, picture->analysis->warnings) {
		for (const char *rest = *warning; *rest;) {
			size_t length = strlen(rest);
			char *line;

			if (length > WARNING_LENGTH)
				length = WARNING_LENGTH - 16 +
					 strcspn(rest + WARNING_LENGTH - 16, " ");
			line = xasprintf("%.*s", (int)length, rest);
			rest += length;
			height += LINE_HEIGHT;
			if (drawn) {
				fprintf(picture->out, "<text fill=\"#9a6700\" x=\"%d\" y=\"%d\">",
					MARGIN, picture->y + height - 8);
				put_text(picture, line, SIZE_MAX, "</text>\n");
			}
			free(line);
		}
	}
	return height;
}

static size_t list_series(const struct columns *columns, struct series series[2 * MAX_COLUMNS])
{
	size_t count = 0;

	for (size_t i = 0; i < columns->count; i++)
		series[count++] = (struct series){ i, NULL };
	array_for_each(ratio, columns->ratios) {
		if (ratio->common)
			series[count++] = (struct series){ 0, ratio };
	}
	return count;
}

/* A point with too few samples, such as a short one at the end, would show only sampling noise. */
static void choose_points(struct picture *picture, struct analysis *analysis)
{
	size_t per_point = analysis->independent ?
				   WEIGHTS_PER_POINT * MAX(analysis->columns.count, 1) :
				   SAMPLES_PER_POINT;
	size_t limit = MIN(analysis->total.samples / per_point + 10, MAX_POINTS);
	struct slice *points = timeline_slices(&analysis->timeline, analysis->length, limit);

	if (arrlenu(points) > 1 && arrlast(points).end - arrlast(points).begin < points->end / 2) {
		struct slice last = arrpop(points);

		tally_add(&arrlast(points).tally, &last.tally);
		arrlast(points).end = last.end;
	}
	picture->points = points;
}

void report_svg(struct analysis *analysis, FILE *out)
{
	struct picture picture = { .analysis = analysis, .out = out };
	struct series series[2 * MAX_COLUMNS];
	size_t nr_series = list_series(&analysis->columns, series);
	int plot_height = (int)nr_series * (PANEL_TITLE + PANEL_HEIGHT);

	choose_points(&picture, analysis);
	picture.y = HEAD_HEIGHT + draw_marks(&picture, 0) * LINE_HEIGHT;
	draw_head(&picture, picture.y + plot_height + 2 * STRIP_PITCH + AXIS_HEIGHT +
				    draw_warnings(&picture, false));
	draw_spans(&picture, false, plot_height, 0.1);
	draw_marks(&picture, plot_height + 2 * STRIP_PITCH);
	for (size_t i = 0; i < nr_series; i++)
		draw_panel(&picture, series[i], i);
	draw_strip(&picture, false);
	draw_strip(&picture, true);
	draw_axis(&picture);
	draw_warnings(&picture, true);
	fprintf(out, "</svg>\n");
	arrfree(picture.points);
}
