#pragma once

namespace penstock::dataplane {

/// A place in a ring of its like. One that belongs to nobody is the head of a list.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  [[nodiscard]] bool is_alone() const { return next_ == this; }
  [[nodiscard]] Link* next() const { return next_; }

  void move_to_end_of(Link& list) {
    leave();
    previous_ = list.previous_;
    next_ = &list;
    previous_->next_ = list.previous_ = this;
  }

  void leave() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = this;
  }

 private:
  Link* previous_ = this;
  Link* next_ = this;
};

}  // namespace penstock::dataplane
