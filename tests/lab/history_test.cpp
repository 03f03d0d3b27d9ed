#include "lab/history/history.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <ranges>

#include "compare/made_runs.hpp"
#include "stats/made_series.hpp"

namespace tickproof::made_runs {
namespace {

using simulation::normal;
using simulation::rate;
using simulation::scaled;

constexpr Result failed = Result::fail;

Night night_of(JudgedRun run, std::size_t index) {
    run.manifest.complete = true;
    run.manifest.started =
        fmt::format("{}-{:02}-{:02}T02:00:00Z", 2026 + index / 336, 1 + index / 28 % 12, 1 + index % 28);
    const std::string when = run.manifest.started;
    return {.id = std::to_string(index), .when = when, .summary = std::move(run)};
}

// Four gating metrics of six processes. The nights' levels are correlated by 0.5.
Nights noisy_nights(Random& random, std::size_t count, double process_noise, double night_noise) {
    Nights nights;
    for (std::size_t index = 0; index < count; ++index) {
        nights.push_back(
            night_of({.manifest = {.plan = {.suites = {"a"}}, .device = {.kind = DeviceKind::gpu}}}, index));
    }
    for (const char* id : {"a", "b", "c", "d"}) {
        const std::vector<double> levels = simulation::wandering(random, count);
        for (std::size_t index = 0; index < count; ++index) {
            Metric made{.rule = {.id = id, .label = id, .gating = true}, .values = std::vector<double>(6)};
            for (double& value : made.values) {
                value = 100 * std::exp(night_noise * levels[index] + process_noise * normal(random));
            }
            nights[index].summary.judgement.metrics.push_back(std::move(made));
        }
    }
    return nights;
}

void slow_down(Night& night, double factor) {
    for (double& value : night.summary.judgement.metrics.front().values) {
        value *= factor;
    }
}

// The first night is the baseline.
Judgement judge_night(const Nights& nights, std::size_t index, const Policy& policy = {}) {
    return compare({nights.front().summary}, {nights.at(index).summary}, policy,
                   {.earlier = std::span(nights).first(index)});
}

Judgement judge_last(const Nights& nights, const Policy& policy = {}) {
    return judge_night(nights, nights.size() - 1, policy);
}

// With the tolerance near zero, the test alone protects against an alarm.
double failing_nights(std::size_t earlier, double night_deviations, double slowdown, int attempts) {
    constexpr double process_noise = 0.01;
    return rate(
        fmt::format("fail, {} nights that differ by {}, slowdown {}", earlier, night_deviations, slowdown),
        scaled(attempts), [&](Random& random) {
            Nights nights =
                noisy_nights(random, earlier + 1, process_noise, night_deviations * process_noise);
            slow_down(nights.back(), std::exp(slowdown * process_noise));
            return judge_last(nights, {.tolerance = 1e-6}).result == failed;
        });
}

Nights steady_nights(std::size_t count) {
    Random random(2);
    return noisy_nights(random, count, 0.004, 0.002);
}

Finding finding_in(const Judgement& judgement, const std::string& id) {
    return judgement.findings.at(std::ranges::find(judgement.findings, id, &Finding::id) -
                                 judgement.findings.begin());
}

Judgement page_of(const Nights& nights) {
    return judge_history(nights, {nights.front().summary}, {},
                         [](const Night& night) { return night.id + "/report.html"; });
}

std::ptrdiff_t movements_on(const Judgement& page) {
    return std::ranges::count_if(page.findings, [](const Finding& finding) {
        return finding.id.starts_with("steps/") || finding.id.starts_with("drift/");
    });
}

}  // namespace

TEST(NightNoise, UnchangedNightsSeldomFail) {
    double sum = 0;
    for (const std::size_t earlier : {5, 10, 60}) {
        for (const double deviations : {0, 1, 3}) {
            sum += failing_nights(earlier, deviations, 0, 100);
        }
    }
    EXPECT_LE(sum / 9, 0.004);
}

TEST(NightNoise, ASecondNightSeldomFailsHoweverNightsDiffer) {
    for (const double deviations : {0, 1, 3}) {
        EXPECT_LE(failing_nights(1, deviations, 0, 1000), 0.01) << deviations;
    }
}

TEST(NightNoise, PowerGrowsWithTheHistory) {
    for (const auto& [deviations, slowdown] : {std::pair(0, 5), std::pair(1, 10), std::pair(3, 25)}) {
        const double early = failing_nights(5, deviations, slowdown, 50);
        EXPECT_GT(failing_nights(10, deviations, slowdown, 50), early);
        EXPECT_GE(failing_nights(60, deviations, slowdown, 50), 0.8);
    }
}

TEST(NightNoise, IsLearntOnceThereIsAHistory) {
    const Nights nights = steady_nights(41);
    EXPECT_EQ(finding_in(judge_night(nights, 4), "comparison/noise").unit, "runs");
    EXPECT_EQ(judge_last(nights).result, Result::pass);
    EXPECT_EQ(finding_in(judge_last(nights), "comparison/noise").summary,
              "The noise between nights was learnt from 40 earlier nights.");
}

TEST(NightNoise, OnlyOrdinaryNightsTeach) {
    Nights nights = steady_nights(13);
    nights[1].confirms = "0";
    nights[2].summary.manifest.complete = false;
    nights[3].summary.manifest.plan.profile = "soak";
    nights[4].summary.judgement.findings.push_back({.id = "load/busy", .verdict = Grade::limited});
    nights[5].kind = NightKind::absent;
    for (Metric& metric : nights[6].summary.judgement.metrics) {
        metric.work = "another";
    }
    EXPECT_EQ(finding_in(judge_last(nights), "comparison/noise").value, 6);
}

TEST(NightNoise, ARegressionThatStaysFailsEveryNightUntilItIsCured) {
    Nights nights = steady_nights(41);
    for (std::size_t index = 12; index < 40; ++index) {
        slow_down(nights[index], 1.08);
        EXPECT_EQ(judge_night(nights, index).result, failed) << index;
    }
    EXPECT_EQ(judge_last(nights).result, Result::pass);
}

// Nights differ by 2%, so one of them must be about 11% out to fail alone.
TEST(Drift, ACreepIsCaughtBeforeOneNightShowsIt) {
    const auto creeping = [](Random& random, double total) {
        Nights nights = noisy_nights(random, 61, 0.01, 0.02);
        for (std::size_t index = 0; index < nights.size(); ++index) {
            slow_down(nights[index], std::pow(total, static_cast<double>(index) / 60));
        }
        return nights;
    };
    const auto drifted = [](const Judgement& judgement) {
        return std::ranges::any_of(judgement.changes, [](const Change& change) {
            return change.fails() && change.summary.find("drift") != std::string::npos;
        });
    };
    EXPECT_GE(rate("creep of 12%, by drift", scaled(100),
                   [&](Random& random) { return drifted(judge_last(creeping(random, 1.12))); }),
              0.25);
    EXPECT_GE(rate("creep of 12%, at all", scaled(100),
                   [&](Random& random) { return judge_last(creeping(random, 1.12)).result == failed; }),
              0.75);
    EXPECT_LE(rate("creep for the better", 50,
                   [&](Random& random) { return drifted(judge_last(creeping(random, 0.88))); }),
              0);
    EXPECT_LE(rate("false drift on any of nights 5 to 60", scaled(20),
                   [&](Random& random) {
                       const Nights nights = creeping(random, 1);
                       for (std::size_t index = 5; index < nights.size(); ++index) {
                           if (drifted(judge_night(nights, index))) {
                               return true;
                           }
                       }
                       return false;
                   }),
              0.1);
}

TEST(HistoryPage, AStepNamesWhatChangedThatNight) {
    Nights nights = steady_nights(60);
    for (std::size_t index = 0; index < nights.size(); ++index) {
        Manifest& manifest = nights[index].summary.manifest;
        manifest.device = {.driver_version = "1.0", .library = "driver", .pci_address = "3b"};
        manifest.libraries = {{"driver", index < 30 ? "aaaa" : "bbbb"}};
        manifest.machine = {{"kernel", index == 7 ? "" : "6.1"},
                            {"vbios_3b", index < 45 ? "90" : "91"},
                            {"vbios_af", std::to_string(index)}};
        slow_down(nights[index], index < 30 ? 1 : 1.1);
    }
    nights.back().verdict = {.result = failed, .headline = "A rose 10%."};
    const Judgement page = page_of(nights);
    EXPECT_EQ(page.result, failed);
    EXPECT_EQ(page.headline,
              "2026-03-04: A rose 10%. In 60 nights, 1 metric stepped and 0 drifted beyond the tolerance.");
    const Finding step = finding_in(page, "steps/a");
    EXPECT_EQ(step.subject, "2026-02-03");
    EXPECT_TRUE(step.summary.ends_with("; that night the driver changed from 1.0 (aaaa) to 1.0 (bbbb)."))
        << step.summary;
    const auto& plot = std::get<SeriesPlot>(step.figures.at(0).body);
    ASSERT_EQ(plot.marks.size(), 2);
    EXPECT_EQ(plot.marks.front().label, "VBIOS 91");
    EXPECT_NEAR(plot.marks.back().value, 20'487.083, 0.001);
    const std::vector<Mark>& limits = plot.panels.front().marks;
    EXPECT_NEAR(limits.at(2).value / limits.at(1).value, 1.03, 1e-9);
    EXPECT_EQ(finding_in(page, "gating/b").figures.size(), 1);
    EXPECT_EQ(std::get<Table>(finding_in(page, "nights/recent").figures.at(0).body).links.at(0).path,
              "59/report.html");
}

TEST(HistoryPage, ShowsACreepAsDriftAndNeitherASpikeNorAStepWithinTheTolerance) {
    Nights creep = steady_nights(60);
    Nights calm = creep;
    for (std::size_t index = 0; index < calm.size(); ++index) {
        slow_down(creep[index], 1 + 0.001 * static_cast<double>(index));
        slow_down(calm[index], index < 30 ? 1 : 1.02);
    }
    for (const std::size_t spike_or_young_step : {12, 57, 58, 59}) {
        slow_down(calm[spike_or_young_step], 2);
    }
    EXPECT_EQ(movements_on(page_of(calm)), 0);
    EXPECT_EQ(movements_on(page_of(creep)), 1);
    EXPECT_NEAR(finding_in(page_of(creep), "drift/a").value.value(), 105.5, 0.5);
}

TEST(HistoryPage, MetricsThatSteppedOnOneNightShareARow) {
    Nights nights = steady_nights(60);
    for (std::size_t index = 30; index < nights.size(); ++index) {
        for (Metric& metric : nights[index].summary.judgement.metrics | std::views::take(3)) {
            std::ranges::for_each(metric.values, [](double& value) { value *= 1.2; });
        }
    }
    const Figure movements = finding_in(page_of(nights), "steps/a").figures.back();
    const auto& rows = std::get<Table>(movements.body).rows;
    ASSERT_EQ(rows.size(), 1);
    EXPECT_EQ(rows[0].at(1), "2026-02-03");
    EXPECT_EQ(rows[0].at(5), "2 metrics");
}

TEST(HistoryPage, IsNotTitledAfterADriverThatRanOnce) {
    Nights nights = steady_nights(3);
    for (Night& night : nights) {
        night.summary.manifest.device.name = &night == &nights.back() ? "Trial" : "Usual";
    }
    EXPECT_EQ(page_of(nights).title, "History of Usual");
    EXPECT_EQ(page_of(nights).notices.back(), "The latest night's driver calls the device Trial.");
    const auto no_link = [](const Night&) { return ""; };
    EXPECT_EQ(judge_history(nights, {}, {}, no_link).title, "History of Usual");
    EXPECT_EQ(judge_history(nights, {nights.back().summary}, {}, no_link).title, "History of Trial");
}

TEST(HistoryPage, ClaimsNothingFromTooLittle) {
    const auto no_link = [](const Night&) { return ""; };
    EXPECT_EQ(judge_history({}, {}, {}, no_link).result, Result::inconclusive);
    const Nights absent{{.kind = NightKind::absent, .verdict = {.result = failed}}};
    EXPECT_EQ(judge_history(absent, {}, {}, no_link).result, failed);
    const Finding first = finding_in(judge_history(steady_nights(1), {}, {}, no_link), "gating/a");
    EXPECT_EQ(first.verdict, Grade::not_measured);
    EXPECT_TRUE(std::get<SeriesPlot>(first.figures.at(0).body).panels.front().marks.empty());
}

}  // namespace tickproof::made_runs
