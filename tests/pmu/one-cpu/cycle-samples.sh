# Named to run before record.sh, whose slow samples make the kernel lower its highest sampling rate.
measure sh -c 'sample-cycles >run.json'
expect "one sample for each 10,000 of 100 million cycles" '.samples | within(0.01; 10000)'
expect "the samples fall in the loop" '.in_loop >= 0.99 * .samples'
