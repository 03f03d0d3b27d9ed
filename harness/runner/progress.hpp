#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "runner/schedule.hpp"

namespace tickproof {

enum class Display { progress, nothing };

// From now on this process shows no progress, neither bars nor lines.
void hide_progress();

// Says on standard error what is being done.
void print_progress(const std::string& line);

// Shows how far a round is on standard error: a bar on a terminal, and a line at each tenth in a log.
class Progress {
public:
    Progress(std::string stage, const std::vector<Turn>& turns, Display display = Display::progress);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    void begin(const std::string& label);
    void end(std::size_t side, int job);

private:
    struct JobTimes {
        int left = 0;
        int done = 0;
        double spent_s = 0;
    };

    // Each job will take as long as it has so far, and one not yet seen as long as the average.
    double seconds_left() const;

    std::string stage_;
    bool shown_;
    bool terminal_;
    std::map<std::pair<std::size_t, int>, JobTimes> jobs_;  // by side and job
    int done_ = 0;
    int total_ = 0;
    int logged_tenths_ = -1;
    double spent_s_ = 0;
    std::int64_t last_end_ns_;
    std::int64_t last_logged_ns_ = 0;
};

}  // namespace tickproof
