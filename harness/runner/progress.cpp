#include "runner/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>

#include "model/clean_text.hpp"
#include "model/units.hpp"
#include "runner/terminal_modes.hpp"
#include "system/files.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

bool progress_hidden = false;

std::size_t terminal_columns() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void hide_progress() {
    progress_hidden = true;
}

void print_progress(const std::string& line) {
    if (!progress_hidden) {
        fmt::print(stderr, "{}\n", printable(line));
    }
}

Progress::Progress(std::string stage, const std::vector<Turn>& turns, Display display)
    : stage_(std::move(stage)),
      shown_(display == Display::progress && !progress_hidden),
      terminal_(shown_ && takes_escapes(STDERR_FILENO)),
      last_end_ns_(host_now_ns()) {
    for (const auto& [side, plan] : turns) {
        for (const int job : plan) {
            ++jobs_[{side, job}].left;
            ++total_;
        }
    }
}

Progress::~Progress() {
    if (terminal_) {
        write_all(STDERR_FILENO, "\r\033[K");
    }
}

double Progress::seconds_left() const {
    double left_s = 0;
    for (const auto& [job, times] : jobs_) {
        left_s += times.left * (times.done > 0 ? times.spent_s / times.done : spent_s_ / done_);
    }
    return left_s;
}

void Progress::begin(const std::string& label) {
    if (!shown_) {
        return;
    }
    constexpr int bar_width = 24;
    const double left_s = done_ > 0 ? seconds_left() : 0;
    const double share = done_ > 0 ? spent_s_ / (spent_s_ + left_s) : 0;
    const long whole_s = std::lround(left_s);
    const std::string state =
        fmt::format("{:3.0f}%  {}", 100 * share,
                    done_ > 0 ? fmt::format("{}:{:02} left", whole_s / 60, whole_s % 60) : "starting");
    if (terminal_) {
        const std::string bar(static_cast<std::size_t>(share * bar_width), '#');
        const std::string line = fmt::format("{} [{:-<{}}] {}  {}", stage_, bar, bar_width, state, label);
        write_all(STDERR_FILENO,
                  fmt::format("\r{}\033[K", printable(line.substr(0, terminal_columns() - 1))));
    } else if (10 * done_ / total_ > logged_tenths_ && host_now_ns() > last_logged_ns_ + second) {
        logged_tenths_ = 10 * done_ / total_;
        last_logged_ns_ = host_now_ns();
        write_all(STDERR_FILENO, fmt::format("{}: {}  (trial {} of {})\n", stage_, state, done_ + 1, total_));
    }
}

void Progress::end(std::size_t side, int job) {
    const std::int64_t now_ns = host_now_ns();
    const double took_s = static_cast<double>(now_ns - std::exchange(last_end_ns_, now_ns)) / second;
    JobTimes& times = jobs_[{side, job}];
    times = {times.left - 1, times.done + 1, times.spent_s + took_s};
    spent_s_ += took_s;
    ++done_;
}

}  // namespace tickproof
