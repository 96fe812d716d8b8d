package main

// The matches are the rows 51, 53, ... 99, whose crops sum to 16 x 25 x 75.
func Example() {
	main()
	// Output:
	// 25 of 100 rows match
	// a batch of shape [10 4 4]
	// a batch of shape [10 4 4]
	// a batch of shape [5 4 4]
	// the pixels sum to 30000
}
