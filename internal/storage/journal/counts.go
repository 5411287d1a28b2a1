package journal

// RoutedAfter counts the routed wakes after a position.
func (r *Reader) RoutedAfter(position int64) (int, error) {
	count, err := r.number("SELECT count(*) FROM wakes WHERE routed > ?", position)
	return int(count), err
}
