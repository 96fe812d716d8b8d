package target

// Check says why an address could never be followed.
func Check(text string) error {
	_, err := parse(text)
	return err
}
