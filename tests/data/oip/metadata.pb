
m910onnxruntime_onnx"
xFP32ÿÿÿÿÿÿÿÿÿ*
xFP32ÿÿÿÿÿÿÿÿÿ