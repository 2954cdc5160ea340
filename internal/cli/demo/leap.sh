#!/bin/sh
# Says whether a year is a leap year.
year=$1
if [ $((year % 4 == 0)) = 1 ]; then echo yes; else echo no; fi
