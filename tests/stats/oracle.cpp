// Prints each statistic of the numbers on standard input, for test_against_scipy.py to check.
#include <iomanip>
#include <iostream>
#include <iterator>
#include <numeric>
#include <string>
#include <vector>

#include "stats/distributions.hpp"
#include "stats/estimate.hpp"
#include "stats/line.hpp"
#include "stats/serial.hpp"

namespace {

void print(const std::string& name, const std::vector<double>& values) {
    std::cout << name << std::setprecision(17);
    for (const double value : values) {
        std::cout << ' ' << value;
    }
    std::cout << '\n';
}

void print_estimate(const std::string& name, const tickproof::Estimate& result) {
    print(name, {result.value, result.interval->front(), result.interval->back()});
}

}  // namespace

int main() {
    using namespace tickproof;
    const std::vector<double> values{std::istream_iterator<double>(std::cin), {}};
    const auto count = static_cast<double>(values.size());
    std::vector<double> places(values.size());
    std::iota(places.begin(), places.end(), 1);
    const Line plain = fit_line(places, values);
    const Line weighted = fit_line(places, values, places);
    const double z = values[0] / values[1];

    print("moments", {mean(values), standard_deviation(values)});
    print("order",
          {minimum(values), quantile(values, 0.1), median(values), quantile(values, 0.99), maximum(values)});
    print("robust", {robust_spread(values), trimmed_mean(values, 0.25)});
    print("ranks", ranks(values));
    print("autocorrelation", {autocorrelation(values, 1), autocorrelation(values, 2)});
    print("line", {plain.slope, plain.intercept});
    print("weighted_line", {weighted.slope, weighted.intercept});
    print_estimate("estimate", estimate(values));
    print_estimate("estimate_positive_90", estimate_positive(values, 0.9));
    print("normal", {normal_quantile(1 / count)});
    print("student", {student_cdf(z, count), student_quantile(0.999, count)});
    print("binomial_tail", {binomial_tail(0, count, 0.01), binomial_tail(3, count, 0.01)});
}
