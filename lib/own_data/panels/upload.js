// The Upload button of file_box.py. Jupyter drops the connection at a message over 10 MB, so a file goes in parts.

const PART_BYTES = 2e6;
const MOST_BYTES = 200e6; // the kernel keeps an upload in its memory

function render({ model, el }) {
  el.style.flex = "none";
  el.innerHTML = '<button class="jupyter-button widget-button">Upload</button><input type="file" hidden><span></span>';
  const [button, input, status] = el.children;

  async function send(file) {
    if (file.size > MOST_BYTES) throw new Error(`${file.name} is over ${MOST_BYTES / 1e6} MB. Type its path instead.`);
    for (let start = 0; start === 0 || start < file.size; start += PART_BYTES) {
      const part = await file.slice(start, start + PART_BYTES).arrayBuffer();
      model.send({ name: file.name, size: file.size, start }, undefined, [part]);
    }
  }

  function finish(message) {
    status.textContent = message;
    button.disabled = false;
    input.value = "";
  }

  button.onclick = () => input.click();
  input.onchange = () => {
    status.textContent = "Sending…";
    button.disabled = true;
    send(input.files[0]).catch(error => finish(`Not uploaded: ${error.message}`));
  };
  model.on("msg:custom", () => finish("")); // the kernel has the whole file
}

export default { render };
