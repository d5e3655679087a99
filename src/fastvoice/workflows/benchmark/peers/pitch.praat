form Pitch
    sentence File
endform
Read from file: file$
stopwatch
To Pitch: 0.01, 75, 600
took = stopwatch
writeInfoLine: took
frames = Get number of frames
for frame to frames
    time = Get time from frame number: frame
    f0 = Get value in frame: frame, "Hertz"
    appendInfoLine: time, " ", if f0 = undefined then 0 else f0 fi
endfor
