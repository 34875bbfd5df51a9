-- What a user does in Neovim. Each step's result goes to result.json.
local result = {}
local capabilities = vim.lsp.protocol.make_client_capabilities()
capabilities.general = { positionEncodings = { vim.env.ENCODING } }
capabilities.workspace.workspaceEdit = { documentChanges = true }
local id = vim.lsp.start_client({
  cmd = { vim.env.PYTHON, "-m", "lmkit", "lsp" },
  root_dir = vim.fn.getcwd(),
  capabilities = capabilities,
  on_exit = function(status) result.status = status end,
  offset_encoding = vim.env.ENCODING,
})
vim.lsp.buf_attach_client(0, id)

local function underlined(count)
  vim.wait(60000, function() return #vim.diagnostic.get(0) == count end, 10)
  return vim.tbl_map(function(d)
    return vim.api.nvim_buf_get_text(0, d.lnum, d.col, d.end_lnum, d.end_col, {})[1]
  end, vim.diagnostic.get(0))
end

local function ask(method, params)
  return vim.lsp.buf_request_sync(0, method, params, 60000)[id].result
end

local function actions_at(word)
  vim.fn.search(word)
  local params = vim.lsp.util.make_range_params(0, vim.env.ENCODING)
  params.context = { diagnostics = {} }
  return ask("textDocument/codeAction", params)
end

local function session()
  result.opened = underlined(2)
  vim.lsp.util.apply_workspace_edit(actions_at("recieve")[1].edit, vim.env.ENCODING)
  result.fixed = underlined(1)
  vim.cmd("normal! GA The peopel left. See you tomor.")
  result.typed = underlined(3)
  local params = vim.lsp.util.make_position_params(0, vim.env.ENCODING)
  local edit = ask("textDocument/completion", params).items[1].textEdit
  vim.lsp.util.apply_text_edits({ edit }, vim.api.nvim_get_current_buf(), vim.env.ENCODING)
  result.completed = underlined(2)
  local stale = actions_at("peopel")[1].edit
  vim.cmd("normal! ggA!")
  vim.cmd("normal! $x")
  actions_at("peopel")
  vim.lsp.util.apply_workspace_edit(stale, vim.env.ENCODING)
  ask("workspace/executeCommand", table.remove(actions_at("realy")).command)
  result.added = underlined(1)
  vim.cmd("write")
  vim.lsp.stop_client(id)
  vim.wait(60000, function() return result.status end, 10)
end

result.error = select(2, pcall(session))
vim.fn.writefile({ vim.fn.json_encode(result) }, "result.json")
vim.cmd("qall!")
