#include "workloads/programs/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/error.hpp"
#include "stats/random.hpp"
#include "workloads/pattern.hpp"

namespace tickproof::programs {
namespace {

// The runs of one program at one size. Each returns its wall time less its builds, which do not grow with
// size.
class SizeRuns {
public:
    SizeRuns(TrialContext& context, int variant, MakeProgram make)
        : context_(context),
          variant_(variant),
          size_(context.job().timing.variants.at(variant).size),
          program_(make(context, static_cast<std::size_t>(size_))),
          forms_(program_->forms()),
          rehearsal_{"rehearsal", forms_.back().run} {}

    // Short runs are repeated, within a number of commands that keeps the stored trial small.
    std::int64_t run(Random& random) {
        constexpr std::size_t most_samples = 400;
        const Timing& timing = context_.job().timing;
        std::int64_t least_ns = on_host();
        on_device(rehearsal_);  // a driver may compile again at a kernel's first launch of a size
        const std::size_t samples_before = context_.trial().samples.size();
        const std::int64_t stop_ns = host_now_ns() + timing.budget_ns / 4;
        least_ns += every_form(random);
        const auto has_room = [&] {
            return host_now_ns() < stop_ns && context_.trial().samples.size() - samples_before < most_samples;
        };
        // With one run a process, a driver that is slow now and then looks like a slow process, which a
        // comparison puts down to the host. So the smallest size always has two.
        for (int repeat = 1; repeat < timing.blocks && (has_room() || (variant_ == 0 && repeat == 1));
             ++repeat) {
            const std::int64_t host_ns = on_host();
            least_ns = std::min(least_ns, host_ns + every_form(random));
        }
        return least_ns;
    }

private:
    std::int64_t every_form(Random& random) {
        shuffle(forms_, random);
        std::int64_t total_ns = 0;
        for (const Form& form : forms_) {
            total_ns += on_device(form);
        }
        return total_ns;
    }

    std::int64_t on_host() {
        const std::int64_t begin_ns = host_now_ns();
        program_->run_on_host();
        const std::int64_t end_ns = host_now_ns();
        record_bracket(context_, run_series(host_form, size_), begin_ns, end_ns);
        context_.progress();
        return end_ns - begin_ns;
    }

    std::int64_t on_device(const Form& form) {
        CallTimer calls(context_, variant_);
        const std::int64_t begin_ns = host_now_ns();
        form.run(calls);
        calls.release_memory();
        calls.release_kernels();
        const std::int64_t end_ns = host_now_ns();
        record_bracket(context_, run_series(form.name, size_), begin_ns, end_ns);
        calls.store();
        try {
            program_->verify();
        } catch (const WrongAnswer& difference) {
            throw WrongAnswer(fmt::format("({}, size {}) {}", form.name, size_, difference.what()));
        }
        return end_ns - begin_ns - calls.spent_ns(Cost::build);
    }

    TrialContext& context_;
    int variant_;
    std::int64_t size_;
    std::unique_ptr<Program> program_;
    std::vector<Form> forms_;
    Form rehearsal_;
};

}  // namespace

void sweep_sizes(TrialContext& context, MakeProgram make, std::int64_t largest_size) {
    const Timing& timing = context.job().timing;
    Random random(context.seed());
    context.trial().context_age_ns = context.driver().age_ns();
    for (int variant = 0;
         variant < std::ssize(timing.variants) && timing.variants[variant].size <= largest_size; ++variant) {
        if (SizeRuns(context, variant, make).run(random) > timing.budget_ns &&
            variant + 1 >= timing.min_blocks) {
            break;
        }
    }
}

std::size_t common_group(DeviceContext& driver, const char* file,
                         std::initializer_list<const char*> kernels) {
    std::size_t group = std::numeric_limits<std::size_t>::max();
    for (const char* name : kernels) {
        group = std::min(group, group_size(driver, *driver.kernel(file, name, "")));
    }
    return group;
}

std::vector<std::uint32_t> seeded_words(std::size_t count, std::uint64_t seed) {
    std::vector<std::uint32_t> words(count);
    for (std::size_t index = 0; index < count; ++index) {
        words[index] = pattern_word(static_cast<std::uint32_t>(seed), index);
    }
    return words;
}

std::vector<float> seeded_floats(std::size_t count, std::uint64_t seed, float low, float high) {
    std::vector<float> values(count);
    std::ranges::transform(seeded_words(count, seed), values.begin(), [&](std::uint32_t word) {
        return low + (high - low) * static_cast<float>(word) * 0x1p-32F;
    });
    return values;
}

void verify_and_poison(std::vector<std::uint32_t>& found, const std::vector<std::uint32_t>& expected) {
    if (const auto [wrong, right] = std::ranges::mismatch(found, expected); wrong != found.end()) {
        throw WrongAnswer(
            fmt::format("element {} holds {:#010x}, not {:#010x}", wrong - found.begin(), *wrong, *right));
    }
    std::ranges::fill(found, poison_word);
}

void verify_and_poison(std::vector<float>& found, const std::vector<float>& expected) {
    // Of the largest element. Rounding gives about 1e-6, and one lost term of a sum gives over 1e-3.
    constexpr float tolerance = 2e-4F;
    const auto [lowest, highest] = std::ranges::minmax(expected);
    const float allowed = tolerance * std::max(-lowest, highest);
    const auto close = [&](float one, float other) { return std::abs(one - other) <= allowed; };
    if (const auto [wrong, right] = std::ranges::mismatch(found, expected, close); wrong != found.end()) {
        throw WrongAnswer(fmt::format("element {} holds {}, not {}", wrong - found.begin(), *wrong, *right));
    }
    std::ranges::fill(found, std::numeric_limits<float>::quiet_NaN());
}

}  // namespace tickproof::programs
