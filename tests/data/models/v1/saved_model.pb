ú

_E
C
Placeholder
output"dtype"
dtypetype"
shapeshape:"serve*2.19.12unknown§
h
densePlaceholder*'
_output_shapes
:ÿÿÿÿÿÿÿÿÿ*
dtype0*
shape:ÿÿÿÿÿÿÿÿÿ
g
sparse/shapePlaceholder*#
_output_shapes
:ÿÿÿÿÿÿÿÿÿ*
dtype0	*
shape:ÿÿÿÿÿÿÿÿÿ
h
sparse/valuesPlaceholder*#
_output_shapes
:ÿÿÿÿÿÿÿÿÿ*
dtype0*
shape:ÿÿÿÿÿÿÿÿÿ
ƒ
sparse/indicesPlaceholder*0
_output_shapes
:ÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿ*
dtype0	*%
shape:ÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿ
m
ragged/flat_valuesPlaceholder*#
_output_shapes
:ÿÿÿÿÿÿÿÿÿ*
dtype0*
shape:ÿÿÿÿÿÿÿÿÿ
n
ragged/row_splits_0Placeholder*#
_output_shapes
:ÿÿÿÿÿÿÿÿÿ*
dtype0	*
shape:ÿÿÿÿÿÿÿÿÿ"Ñ*ì
serving_defaultØ
'
dense
dense:0ÿÿÿÿÿÿÿÿÿ
«
ragged *
H0¢-
úÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿ
€
`
€	RaggedTensorSpec '
ragged/flat_values:0ÿÿÿÿÿÿÿÿÿ(
ragged/row_splits_0:0	ÿÿÿÿÿÿÿÿÿ
E
sparse;"3
sparse/values:0sparse/indices:0sparse/shape:0'
dense
dense:0ÿÿÿÿÿÿÿÿÿ«
ragged *
H0¢-
úÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿ
€
`
€	RaggedTensorSpec '
ragged/flat_values:0ÿÿÿÿÿÿÿÿÿ(
ragged/row_splits_0:0	ÿÿÿÿÿÿÿÿÿE
sparse;"3
sparse/values:0sparse/indices:0sparse/shape:0tensorflow/serving/predictö

dE
C
Placeholder
output"dtype"
dtypetype"
shapeshape:"serve"gpu*2.19.12unknown§
h
densePlaceholder*'
_output_shapes
:ÿÿÿÿÿÿÿÿÿ*
dtype0*
shape:ÿÿÿÿÿÿÿÿÿ
g
sparse/shapePlaceholder*#
_output_shapes
:ÿÿÿÿÿÿÿÿÿ*
dtype0	*
shape:ÿÿÿÿÿÿÿÿÿ
h
sparse/valuesPlaceholder*#
_output_shapes
:ÿÿÿÿÿÿÿÿÿ*
dtype0*
shape:ÿÿÿÿÿÿÿÿÿ
ƒ
sparse/indicesPlaceholder*0
_output_shapes
:ÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿ*
dtype0	*%
shape:ÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿ
m
ragged/flat_valuesPlaceholder*#
_output_shapes
:ÿÿÿÿÿÿÿÿÿ*
dtype0*
shape:ÿÿÿÿÿÿÿÿÿ
n
ragged/row_splits_0Placeholder*#
_output_shapes
:ÿÿÿÿÿÿÿÿÿ*
dtype0	*
shape:ÿÿÿÿÿÿÿÿÿ"Ñ*ã
on_gpuØ
'
dense
dense:0ÿÿÿÿÿÿÿÿÿ
«
ragged *
H0¢-
úÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿ
€
`
€	RaggedTensorSpec '
ragged/flat_values:0ÿÿÿÿÿÿÿÿÿ(
ragged/row_splits_0:0	ÿÿÿÿÿÿÿÿÿ
E
sparse;"3
sparse/values:0sparse/indices:0sparse/shape:0'
dense
dense:0ÿÿÿÿÿÿÿÿÿ«
ragged *
H0¢-
úÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿ
€
`
€	RaggedTensorSpec '
ragged/flat_values:0ÿÿÿÿÿÿÿÿÿ(
ragged/row_splits_0:0	ÿÿÿÿÿÿÿÿÿE
sparse;"3
sparse/values:0sparse/indices:0sparse/shape:0tensorflow/serving/predict