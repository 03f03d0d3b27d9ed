#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "workloads/conformance/cases.hpp"
#include "workloads/conformance/evidence.hpp"
#include "workloads/pattern.hpp"
#include "workloads/workload.hpp"

namespace tickproof::conformance {
namespace {

using Word = std::uint32_t;
using Words = std::vector<Word>;

constexpr Word atomic_mask = 0x5A3C96E1;
constexpr Word barrier_rounds = 8;

// An atomic whose final value does not depend on the order of the work-items.
struct Fold {
    const char* name;
    Word initial;
    Word (*step)(Word cell, Word word);
};

constexpr bool signed_less(Word a, Word b) {
    return static_cast<std::int32_t>(a) < static_cast<std::int32_t>(b);
}

// In the order of the cells in kernels/cooperation.cl. Two more follow, for xchg and cmpxchg, and start at 0.
constexpr std::array folds{
    Fold{"add", 0, [](Word cell, Word word) { return cell + word; }},
    Fold{"sub", 0, [](Word cell, Word word) { return cell - word; }},
    Fold{"dec", 0, [](Word cell, Word /*word*/) { return cell - 1; }},
    Fold{"min", ~0U, [](Word cell, Word word) { return std::min(cell, word); }},
    Fold{"max", 0, [](Word cell, Word word) { return std::max(cell, word); }},
    Fold{"min", 0, [](Word cell, Word word) { return std::min(cell, word, signed_less); }},
    Fold{"max", 0, [](Word cell, Word word) { return std::max(cell, word, signed_less); }},
    Fold{"and", ~0U, [](Word cell, Word word) { return cell & (word | atomic_mask); }},
    Fold{"or", 0, [](Word cell, Word word) { return cell | (word & atomic_mask); }},
    Fold{"xor", 0, [](Word cell, Word word) { return cell ^ word; }},
    Fold{"inc", 0, [](Word cell, Word /*word*/) { return cell + 1; }}};
constexpr std::size_t xchg_cell = folds.size();
constexpr std::size_t cmpxchg_cell = xchg_cell + 1;
constexpr std::size_t cell_count = cmpxchg_cell + 1;

std::string atomic_check(const std::string& space, const char* atomic) {
    return fmt::format("{}_atomic_{}", space, atomic);
}

// The work-items that shared one set of cells, and what they left.
struct Contest {
    std::string space;
    std::size_t first = 0;
    std::size_t count = 0;
    std::span<const Word> cells;
    std::size_t first_row = 0;  // of the values that the atomics returned
};

// Half of the local memory leaves room for the cells and for what the driver keeps there.
std::size_t store_words_of(const DeviceContext& driver) {
    constexpr std::size_t most_store_bytes = 16384;
    return std::min(driver.limits().local_memory_bytes / 2, most_store_bytes) / sizeof(Word);
}

// Numbers: `groups`.
class Cooperation {
public:
    explicit Cooperation(TrialContext& context)
        : context_(context),
          seed_(static_cast<Word>(context.seed())),
          kernel_(context.driver().kernel("cooperation", "cooperate", "")),
          store_words_(store_words_of(context.driver())),
          members_(std::min(group_size(context.driver(), *kernel_), store_words_)),
          groups_(std::max<std::int64_t>(context.parameters<workload::Cooperation>().groups, 1)),
          items_(members_ * groups_) {}

    void run() {
        launch();
        check_atomics({"global", 0, items_, cells_, 0});
        for (std::size_t group = 0; group < groups_; ++group) {
            const std::size_t first = group * members_;
            check_atomics({"local", first, members_, std::span(cells_).subspan(cell_count * (group + 1)), 3});
            check_sums("local_memory", 0, first, stored_sums(first));
            const Words relayed = relayed_sums(first);
            check_sums("barrier_local", 1, first, relayed);
            check_sums("barrier_global", 2, first, relayed);
        }
    }

private:
    void launch() {
        Queue& queue = context_.driver().untimed_queue();
        for (std::size_t at = 0; at < cell_count * (groups_ + 1); ++at) {
            cells_.push_back(at % cell_count < folds.size() ? folds.at(at % cell_count).initial : 0);
        }
        returned_.assign(6 * items_, poison_word);
        sums_.assign(3 * items_, poison_word);
        Words relay(items_, poison_word);

        const std::array arrays{&cells_, &returned_, &sums_, &relay};
        std::vector<std::unique_ptr<Buffer>> buffers;
        unsigned argument = 0;
        for (Words* words : arrays) {
            const Region whole{0, words->size() * sizeof(Word)};
            queue.run(op::Write{buffers.emplace_back(context_.driver().allocate(whole.bytes)).get(), whole,
                                words->data()});
            kernel_->set(argument++, buffers.back());
        }
        kernel_->set_local_memory(argument++, store_words_ * sizeof(Word));
        for (const Word value : {static_cast<Word>(store_words_), seed_, atomic_mask, barrier_rounds}) {
            kernel_->set(argument++, value);
        }
        context_.progress();
        queue.run(op::Launch{kernel_.get(), items_, members_});
        for (std::size_t at = 0; at < arrays.size(); ++at) {
            Words& words = *arrays.at(at);
            queue.run(op::Read{buffers[at].get(), {0, words.size() * sizeof(Word)}, words.data()});
        }
    }

    Words words_of(std::size_t first, std::size_t count) const {
        Words words(count);
        std::ranges::generate(words, [&, item = first]() mutable { return pattern_word(seed_, item++); });
        return words;
    }

    Words returned(const Contest& contest, std::size_t row) const {
        const auto part =
            std::span(returned_).subspan((contest.first_row + row) * items_ + contest.first, contest.count);
        return {part.begin(), part.end()};
    }

    // Compares as sets with repeats, since the order of the work-items is free.
    void expect_words(const Contest& contest, const char* atomic, const char* what, Words found,
                      Words right) {
        std::ranges::sort(found);
        std::ranges::sort(right);
        const auto differing = std::ranges::mismatch(found, right);
        ExactCheck(context_.trial(), atomic_check(contest.space, atomic))
            .expect(differing.in1 == found.end(), [&] {
                return fmt::format("{} work-items with seed {} {} {} instead of {}", contest.count, seed_,
                                   what, *differing.in1, *differing.in2);
            });
    }

    void check_atomics(const Contest& contest) {
        Words words = words_of(contest.first, contest.count);
        for (std::size_t cell = 0; cell < folds.size(); ++cell) {
            const Fold& fold = folds.at(cell);
            expect_words(contest, fold.name, "left", {contest.cells[cell]},
                         {std::accumulate(words.begin(), words.end(), fold.initial, fold.step)});
        }

        Words tickets(contest.count);
        std::iota(tickets.begin(), tickets.end(), 0U);
        expect_words(contest, "inc", "were handed", returned(contest, 0), tickets);

        // Every word that went in, and the first 0, comes out once or stays.
        Words exchanged = returned(contest, 1);
        exchanged.push_back(contest.cells[xchg_cell]);
        words.push_back(0);
        expect_words(contest, "xchg", "passed on", exchanged, words);

        // One work-item finds 0 and leaves its number, which all the others find.
        const Words found = returned(contest, 2);
        const auto winner =
            static_cast<Word>(contest.first + (std::ranges::find(found, 0U) - found.begin()) + 1);
        Words right(contest.count, winner);
        right.front() = 0;
        expect_words(contest, "cmpxchg", "were handed", found, right);
        expect_words(contest, "cmpxchg", "left", {contest.cells[cmpxchg_cell]}, {winner});
    }

    Words stored_sums(std::size_t first) const {
        Words sums(members_);
        for (std::size_t at = 0; at < store_words_; ++at) {
            Word& sum = sums[at % members_];
            sum = scramble(sum) + pattern_word(seed_ + static_cast<Word>(first), store_words_ - 1 - at);
        }
        return sums;
    }

    Words relayed_sums(std::size_t first) const {
        Words sums = words_of(first, members_);
        for (Word turn = 0; turn < barrier_rounds; ++turn) {
            const Words before = sums;
            for (std::size_t member = 0; member < members_; ++member) {
                sums[member] = scramble(before[member]) + before[(members_ - 1 - member + turn) % members_];
            }
        }
        return sums;
    }

    void check_sums(const std::string& name, std::size_t row, std::size_t first, const Words& right) {
        ExactCheck exact(context_.trial(), name);
        for (std::size_t member = 0; member < members_; ++member) {
            const Word found = sums_[row * items_ + first + member];
            exact.expect(found == right[member], [&] {
                return fmt::format("work-item {} in groups of {} with seed {} gave {} instead of {}",
                                   first + member, members_, seed_, found, right[member]);
            });
        }
    }

    TrialContext& context_;
    Word seed_;
    std::unique_ptr<Kernel> kernel_;
    std::size_t store_words_;
    std::size_t members_;
    std::size_t groups_;
    std::size_t items_;
    Words cells_;
    Words returned_;
    Words sums_;
};

const Registration<Workload> cooperation_workload{
    {.name = workload::Cooperation::name,
     .description = "Global and local atomics, barriers and local memory, under contention.",
     .run = [](TrialContext& context) { Cooperation(context).run(); },
     .untimed = true}};

}  // namespace

std::vector<std::string> cooperation_checks() {
    std::vector<std::string> names{"local_memory", "barrier_local", "barrier_global"};
    for (const char* space : {"global", "local"}) {
        for (const Fold& fold : folds) {
            names.push_back(atomic_check(space, fold.name));
        }
        names.insert(names.end(), {atomic_check(space, "xchg"), atomic_check(space, "cmpxchg")});
    }
    return names;
}

}  // namespace tickproof::conformance
