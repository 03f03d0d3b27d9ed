#include "stats/distributions.hpp"

#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/beta.hpp>

namespace tickproof {
namespace {

namespace policies = boost::math::policies;
using Quiet =
    policies::policy<policies::domain_error<policies::ignore_error>,
                     policies::overflow_error<policies::ignore_error>, policies::promote_double<false>>;
using Normal = boost::math::normal_distribution<double, Quiet>;
using Student = boost::math::students_t_distribution<double, Quiet>;

}  // namespace

double normal_quantile(double share) {
    return boost::math::quantile(Normal(), share);
}

double student_cdf(double t, double degrees_of_freedom) {
    return cdf(Student(degrees_of_freedom), t);
}

double student_quantile(double share, double degrees_of_freedom) {
    return boost::math::quantile(Student(degrees_of_freedom), share);
}

double binomial_tail(double successes, double attempts, double chance) {
    if (successes <= 0) {
        return 1;
    }
    if (successes > attempts) {
        return 0;
    }
    return boost::math::ibeta(successes, attempts - successes + 1, chance, Quiet());
}

}  // namespace tickproof
