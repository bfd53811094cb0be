#include "tools/views/diff/statistics.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
	MOST_TERMS = 500
};

Moments moments_of(const double *values, size_t count)
{
	Moments moments = { .count = count };
	for (size_t i = 0; i < count; i++)
		moments.mean += values[i] / (double)count;
	for (size_t i = 0; count > 1 && i < count; i++)
		moments.variance += pow(values[i] - moments.mean, 2) / (double)(count - 1);
	return moments;
}

static int ascending(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;
	return (a > b) - (a < b);
}

TrimmedMean trimmed_mean_of(double *values, size_t count)
{
	/* Trimming five values would leave too few to judge their spread by. */
	size_t cut = count > 5 ? count / 5 : 0, kept = count - 2 * cut;
	qsort(values, count, sizeof *values, ascending);
	TrimmedMean result = { .mean = moments_of(values + cut, kept).mean,
			       .degrees = (double)(kept - 1) };
	for (size_t i = 0; i < cut; i++) {
		values[i] = values[cut];
		values[count - 1 - i] = values[count - 1 - cut];
	}
	if (kept > 1)
		result.error = sqrt(moments_of(values, count).variance * (double)(count - 1) /
				    (double)(kept * (kept - 1)));
	return result;
}

/* The regularized incomplete beta function, by its continued fraction and Lentz's method. */
static double incomplete_beta(double a, double b, double x)
{
	if (x <= 0 || x >= 1)
		return x >= 1;
	/* The fraction converges quickly only on this side of the peak. */
	if (x > (a + 1) / (a + b + 2))
		return 1 - incomplete_beta(b, a, 1 - x);

	double fraction = 1, upper = 1, lower = 0;
	for (int term = 1; term <= MOST_TERMS; term++) {
		int m = term / 2;
		double numerator = term % 2 ? -(a + m) * (a + b + m) * x : m * (b - m) * x;
		numerator /= (a + term - 1) * (a + term);
		upper = 1 + numerator / upper;
		lower = 1 / (1 + numerator * lower);
		fraction *= upper * lower;
		if (fabs(upper * lower - 1) < 4 * DBL_EPSILON)
			break;
	}
	return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / a /
	       fraction;
}

double student_p_value(double t, double degrees)
{
	return incomplete_beta(degrees / 2, 0.5, degrees / (degrees + t * t));
}

double student_quantile(double p_value, double degrees)
{
	double low = 0, high = 1;
	while (student_p_value(high, degrees) > p_value)
		high *= 2;
	while (high - low > 1e-9 * high) {
		double middle = (low + high) / 2;
		if (student_p_value(middle, degrees) > p_value)
			low = middle;
		else
			high = middle;
	}
	return high;
}

double welch_p_value(Moments a, Moments b)
{
	if (a.count < 2 && b.count < 2)
		return NAN;
	double of_a = (a.count < 2 ? b.variance : a.variance) / (double)a.count;
	double of_b = (b.count < 2 ? a.variance : b.variance) / (double)b.count;
	if (of_a + of_b <= 0)
		return a.mean == b.mean;
	double degrees = (double)(a.count + b.count - 2);
	if (a.count > 1 && b.count > 1)
		degrees =
			(of_a + of_b) * (of_a + of_b) /
			(of_a * of_a / (double)(a.count - 1) + of_b * of_b / (double)(b.count - 1));
	return student_p_value((b.mean - a.mean) / sqrt(of_a + of_b), degrees);
}

double normal_p_value(double difference, double variance)
{
	return variance > 0 ? erfc(fabs(difference) / sqrt(2 * variance)) : difference == 0;
}
