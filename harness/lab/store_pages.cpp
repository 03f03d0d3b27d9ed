#include "lab/store_pages.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "lab/fleet/node_status.hpp"
#include "lab/history/history.hpp"
#include "lab/store/layout.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "runs/export/exports.hpp"
#include "runs/findings_file.hpp"
#include "runs/report.hpp"
#include "system/files.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

// A web server looks for the first, and every other command writes the second.
constexpr std::array fleet_page_names{"index.html", "report.html"};

// The store's pages, as of one reading of it.
struct FleetPage {
    StorePages pages;
    std::string findings;
    std::vector<LabelledJudgement> exported;
    std::string html;
};

FleetPage read_page(const LabStore& store, const FleetExpectation& expectation, std::time_t now,
                    const std::filesystem::path& folder) {
    const fleet::NodeStatus roll = fleet::call_roll(store, expectation, now, folder);
    auto [whole, members] = judge_fleet(roll.members);
    for (const std::string& problem : roll.problems) {
        whole.result = whole.result == Result::pass ? Result::inconclusive : whole.result;
        whole.headline += " " + problem;
    }
    // A page that nothing has rewritten must not read as this morning's.
    whole.about = {{"As of", fmt::format("{:%F %H:%M} UTC", fmt::gmtime(now))},
                   {"A night counts for", show_number(expectation.max_age_hours) + " hours"}};

    FleetPage page{.findings = findings_text(whole)};
    page.exported.push_back(
        {{.result = whole.result, .headline = whole.headline}, {{"scope", "fleet"}}, now});
    for (std::size_t index = 0; index < members.size(); ++index) {
        const DeviceState& state = roll.members[index].state;
        page.exported.push_back(
            {std::move(members[index]),
             {{"host", state.key.host}, {"device", state.key.device}, {"model", state.device.name}},
             state.latest ? parse_utc(state.latest->when) : std::nullopt});
    }
    page.pages.judgement = std::move(whole);
    return page;
}

// Apart from the store, where other machines are drawing too.
void draw_page(FleetPage& page) {
    constexpr std::uintmax_t page_limit_bytes = 256 * mebibyte;
    try {
        const ScratchFolder draft;
        replace_file(draft.path() / "findings.json", page.findings);
        Reporter().draw({draft.path() / "findings.json"});
        page.html = read_file(draft.path() / "report.html", page_limit_bytes);
        page.pages.drawn = true;
    } catch (const Error& error) {
        page.pages.failures.push_back(error.in_full());
    }
}

bool gives_same_answer(const std::filesystem::path& findings, const Judgement& judgement) {
    try {
        return load_findings(findings).headline == judgement.headline;
    } catch (const Error&) {
        return false;
    }
}

// The small files come first, because alerts read them and room may be short.
void publish_page(FleetPage& page, const std::filesystem::path& folder) {
    const Log note = [&](const std::string& failure) { page.pages.failures.push_back(failure); };
    const auto write = [&](const char* name, const std::string& text) {
        return try_to_write(note, [&] { replace_or_remove(folder / name, text); });
    };
    const bool stale =
        !page.pages.drawn && !gives_same_answer(folder / "findings.json", page.pages.judgement);
    for (const char* name : fleet_page_names) {
        if (stale && present(folder / name)) {
            try_to_write(note,
                         [&] { layout::discard(folder / name); });  // no page is better than yesterday's pass
        }
    }
    write("tickproof.prom", prometheus_text(page.exported));
    write("junit.xml", junit_text(page.exported));
    write("findings.json", page.findings);
    if (page.pages.drawn) {
        for (const char* name : fleet_page_names) {
            page.pages.drawn = write(name, page.html) && page.pages.drawn;
        }
    }
}

}  // namespace

FleetExpectation expectation_of(const FleetConfig& config) {
    FleetExpectation expectation{.nodes = config.nodes};
    expectation.max_age_hours = config.max_age_hours.value_or(expectation.max_age_hours);
    return expectation;
}

// Nothing is locked. A writer leaves only when what it published is still true, or when the store has changed
// since it last published: whoever made that change has yet to publish, and will leave by the same rule.
StorePages rewrite_store_pages(const std::filesystem::path& store, const FleetExpectation& expectation,
                               bool draw) {
    const LabStore opened = LabStore::open(store);
    const std::time_t now = std::time(nullptr);
    const auto read_again = [&] { return read_page(opened, expectation, now, opened.root()); };
    FleetPage page = read_again();
    for (bool published = false;; published = true) {
        if (draw) {
            draw_page(page);
        }
        if (published && read_again().findings != page.findings) {
            return page.pages;
        }
        publish_page(page, opened.root());
        FleetPage next = read_again();
        if (next.findings == page.findings) {
            return page.pages;
        }
        page = std::move(next);
    }
}

StorePages write_store_pages(const std::filesystem::path& store, const FleetExpectation& expectation,
                             bool draw, const std::filesystem::path& folder) {
    FleetPage page =
        read_page(LabStore::open(store), expectation, std::time(nullptr), std::filesystem::canonical(folder));
    if (draw) {
        draw_page(page);
    }
    publish_page(page, folder);
    return page.pages;
}

void write_history(const LabStore& store, const DeviceKey& key, const Policy& policy) {
    std::vector<std::string> problems;
    const Nights nights = store.nights(key, problems);
    const std::optional<Baseline> approval = store.state(key).baseline;
    Side baseline;
    for (const Night& night : nights) {
        if (approval && std::ranges::count(approval->nights, night.id) > 0) {
            baseline.push_back(night.summary);
        }
    }
    const std::filesystem::path folder = store.history_folder(key);
    Judgement history = judge_history(nights, baseline, policy, [&](const Night& night) {
        const std::filesystem::path page = store.verdict_folder(key, night.id) / "report.html";
        return present(page) ? page.lexically_relative(folder).string() : "";
    });
    history.title += " on " + key.host;
    history.notices.insert(history.notices.end(), problems.begin(), problems.end());
    layout::make_folders(folder);
    replace_or_remove(folder / "findings.json", findings_text(history));
}

}  // namespace tickproof
