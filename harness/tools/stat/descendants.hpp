#pragma once

#include <sys/types.h>

#include <set>

namespace tickproof {

// While this lives, the orphans of this process's children become its own children, so none is lost from
// sight, whatever group or session it moves to. Children from before are left alone.
class Descendants {
public:
    Descendants();
    Descendants(const Descendants&) = delete;
    Descendants& operator=(const Descendants&) = delete;
    ~Descendants();

    // Reaps the children that have ended, and returns the others.
    std::set<pid_t> running() const;

    // Asks them all to end, and kills those that do not.
    void end_all() const;

private:
    std::set<pid_t> earlier_;
};

}  // namespace tickproof
